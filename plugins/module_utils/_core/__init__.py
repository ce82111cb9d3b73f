"""Everything that bosun.crew does. It imports nothing from Ansible and runs on Python 3.9."""
