"""Draw scanpaths and a heat map side by side into street.jpg, as on the manual's start page."""

from matplotlib.figure import Figure

import gazeforage as gf

scene = gf.Scene(gf.sample_image(), ppd=24)
figure = Figure(figsize=(8, 3.2))
figure.subplots_adjust(left=0, bottom=0, right=1, top=0.925, wspace=0.02)
left, right = figure.subplots(1, 2)
scene.sample(observers=2).plot(ax=left)
scene.sample(observers=100).plot_heat_map(sigma_deg=0.7, ax=right)
left.set_title("Two simulated observers, 3 s each", size=9, pad=4)
right.set_title("Where a hundred of them look", size=9, pad=4)
figure.savefig("street.jpg", dpi=160, pil_kwargs={"quality": 85, "subsampling": 0})
