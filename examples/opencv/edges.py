"""Finds the edges in a made-up video. It needs opencv-python, and knows nothing of traceglass:

traceglass record --opencv -- python examples/opencv/edges.py
traceglass parallel edges.tgr
"""

import cv2
import numpy as np


def capture(number):
    frame = np.zeros((720, 1280, 3), np.uint8)
    cv2.circle(frame, (200 + 15 * number, 360), 120, (40, 200, 240), cv2.FILLED)
    return frame


def find_edges(frame):
    grey = cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)
    soft = cv2.GaussianBlur(grey, (7, 7), 1.5)
    return cv2.Canny(soft, 40, 120)


if __name__ == "__main__":
    print(sum(cv2.countNonZero(find_edges(capture(number))) for number in range(60)), "edge pixels")
