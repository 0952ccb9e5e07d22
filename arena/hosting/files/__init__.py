"""Works on folders whose content a bot chose, and on temporary folders."""
