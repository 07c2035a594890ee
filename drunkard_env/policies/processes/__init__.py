"""Worker processes that end with their owner, however it ends, and whose deaths stay their own.

Three kinds of process take part:

- The *owner* is the user's program. It holds a `Worker` for each process that it has asked for.
- A *worker* answers the owner's calls. It may run a user's code, and so may hang or crash.
- One *supervisor* starts and ends all workers. It runs no user's code, so it can still act when
  the owner has gone. On Linux it forks the workers, which spares each of them the imports.

The pools of loky and the standard library would not do. Their workers outlive `kill -9`, one that
dies fails all jobs, and the standard ones run the user's script again.
"""
