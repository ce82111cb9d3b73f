"""A task's inbox: its records, and the ladder that chases an unread one."""
