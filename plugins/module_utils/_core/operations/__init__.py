"""What the modules and the command do. Each operation observes and refuses first, then changes through a Plan."""
