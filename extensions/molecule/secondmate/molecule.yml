---
# A secondmate on another host, which spawns a task of its own and replies.
{}
