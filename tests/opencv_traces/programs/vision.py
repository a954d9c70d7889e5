"""Runs the OpenCV wheel. The argument says how it ends."""

import multiprocessing
import os
import signal
import subprocess
import sys

import cv2
import numpy as np


def smooth(rounds):
    image = np.zeros((600, 800, 3), np.uint8)
    for _ in range(rounds):
        cv2.GaussianBlur(image, (9, 9), 2)
        cv2.dft(np.zeros((64, 64), np.float32))


if __name__ == "__main__":
    cv2.setNumThreads(0 if sys.argv[1] == "children" else 3)
    smooth(20 if sys.argv[1] == "busy" else 2)
    if sys.argv[1] == "killed":
        os.kill(os.getpid(), signal.SIGKILL)
    if sys.argv[1] == "children":
        child = multiprocessing.get_context("fork").Process(target=smooth, args=[3])
        child.start()
        child.join()
        subprocess.run([sys.executable, __file__, "busy"], check=True)
