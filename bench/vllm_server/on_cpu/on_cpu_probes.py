"""Appends what a server does to the file that SERVER_EVENTS names, as lines of JSON."""

import json
import os
import time


def note(**event):
    with open(os.environ["SERVER_EVENTS"], "a") as file:
        print(json.dumps(event), file=file)


def register():
    if "SERVER_EVENTS" not in os.environ:
        return
    from vllm.renderers.base import BaseRenderer

    import framepick

    process, frames = BaseRenderer._process_multimodal, framepick.Video.frames

    def timed(*args, **options):
        start = time.thread_time()
        try:
            return process(*args, **options)
        finally:
            note(thread_seconds=time.thread_time() - start)

    def watched(video, indices, **options):
        if len(indices):
            note(read="patches" if "patches" in options else "frames")
        try:
            return frames(video, indices, **options)
        except framepick.Error as error:
            note(failed=type(error).__name__)
            raise

    BaseRenderer._process_multimodal, framepick.Video.frames = timed, watched
