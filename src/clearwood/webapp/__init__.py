"""The workbench's server and page. All state and statistics are in ``clearwood.Session``."""
