"""Games that are programs: any language, talking in lines on standard input and output."""
