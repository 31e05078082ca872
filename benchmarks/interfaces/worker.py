"""Time one job in a fresh process: `python -m benchmarks.interfaces.worker MODULE:JOB ARGUMENT...`

A job imports and prepares, and returns the function to time.
"""

import sys
import time
from pkgutil import resolve_name

if __name__ == "__main__":
    work = resolve_name(sys.argv[1])(*sys.argv[2:])
    began, cpu = time.perf_counter(), time.process_time()
    work()
    print(f"\n{time.perf_counter() - began} {time.process_time() - cpu}")
