from support.sshd import remote

__all__ = ["remote"]
