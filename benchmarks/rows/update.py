"""One NAF update, beside the textbook one in torch. Also on CUDA, if there is a GPU."""

import torch
from update import beside_textbook

from rows.figures import show, show_ratio, spread

_TARGETS = {"cpu": 2.5, "cuda": 5}


def run(seed):
    for device, target in _TARGETS.items():
        if device == "cuda" and not torch.cuda.is_available():
            show(device, "unmeasured, as there is no GPU")
            continue
        for recipes in (("default", "thesis"), ("default", "default"), ("thesis", "thesis")):
            for batch in (128, 512):
                ours, textbook = beside_textbook(device, batch, *recipes)
                show(
                    f"{device}, batch {batch}",
                    f"ours on the {recipes[0]} network {spread(ours * 1e6)} us",
                    f"the textbook's on the {recipes[1]} network {spread(textbook * 1e6)} us",
                )
                show_ratio("faster", textbook / ours, at_least=target)
