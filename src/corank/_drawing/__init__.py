"""Make candidate pictures with openTSNE. Nothing here scores or chooses."""
