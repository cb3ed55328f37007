"""The CPU time from an event in `svmforms demo` to the new picture on the screen: python -m experiments.demo_redraw

It opens a window. For each formulation and kernel it switches to them, drags a point, and runs each slider from end to
end. It prints milliseconds, with the solve included.
"""

import time

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.backend_bases import MouseEvent

import svmforms.visual.demo
from svmforms.visual.demo import FORMULATIONS, KERNELS, MOST_POINTS, SIZE, Demo, on_grid

MOVES = 8


def main():
    svmforms.visual.demo.PATIENCE = 5  # or on a busy machine it would cut solves short, and flatter their CPU time
    figure = plt.figure(figsize=SIZE)
    demo = Demo(figure)
    for _ in range(5):  # the window is drawn in full several times as it opens
        plt.pause(0.5)

    def timed(action, *arguments):
        start = time.process_time()
        action(*arguments)
        figure.canvas.flush_events()
        return 1000 * (time.process_time() - start)

    def mouse(name, place):
        pixel = demo.picture.field.transData.transform(place)
        figure.canvas.callbacks.process(name, MouseEvent(name, figure.canvas, *pixel, button=1))

    rng = np.random.default_rng(0)
    lines = []
    for points in (len(demo.y), MOST_POINTS):
        more = rng.choice([-1, 1], points - len(demo.y))
        demo.X = np.vstack([demo.X, on_grid(rng.normal(more[:, None], 1.0, (len(more), 2)))])
        demo.y = np.r_[demo.y, more]
        for k, kernel in enumerate(KERNELS):
            demo.kernels.set_active(k)
            for f, formulation in enumerate(FORMULATIONS):
                times = [timed(demo.formulations.set_active, f)]
                home = demo.X[3].copy()
                mouse("button_press_event", home)
                path = home + np.sin(np.linspace(0, np.pi, MOVES))[:, None] * [2.0, 1.5]
                times += [timed(mouse, "motion_notify_event", place) for place in path]
                mouse("button_release_event", home)
                lines += [(points, "switch and drag", kernel, formulation, taken) for taken in times]
                for dial in (demo.parameter, demo.kernel_parameter):
                    if dial.name is not None:
                        shares = [*np.linspace(0, 1, 4), dial.slider.val]
                        times = [timed(dial.slider.set_val, share) for share in shares]
                        lines += [(points, "slide", kernel, formulation, taken) for taken in times]
    table = pd.DataFrame(lines, columns=["points", "event", "kernel", "formulation", "ms"])
    print(f"Backend {plt.get_backend()}")
    print(table.groupby(["points", "event"]).ms.describe(percentiles=[0.5, 0.99]).drop(columns=["mean", "std"]).round())
    print(f"{(table.ms > 50).sum()} of {len(table)} took over 50 ms. The slowest:", table.nlargest(12, "ms"), sep="\n")


if __name__ == "__main__":
    main()
