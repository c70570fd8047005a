"""Counting the threads that some work starts, native ones included."""

import os
import threading


def most_new_threads(work):
    """The most threads alive at once during `work()` that were not alive before it."""
    finished = threading.Event()
    ready = threading.Event()
    counts = []

    def watch():
        before = set(os.listdir("/proc/self/task"))
        ready.set()
        while not finished.wait(0.001):
            counts.append(len(set(os.listdir("/proc/self/task")) - before))

    watcher = threading.Thread(target=watch)
    watcher.start()
    ready.wait()
    try:
        work()
    finally:
        finished.set()
        watcher.join()
    return max(counts)
