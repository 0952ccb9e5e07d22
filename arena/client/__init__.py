"""The code that a team runs to take part in a competition. It needs neither Ray nor Linux."""
