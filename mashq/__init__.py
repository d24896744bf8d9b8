import os

# Set before NumPy loads. Our matrices are small, idle BLAS threads spin on cores that agents are
# timed on, and its threaded solver overflows the small stacks of the web server's threads.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
