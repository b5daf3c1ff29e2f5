"""The answer to 1.5, in words that follow the numbers whichever way they fall."""

import numpy as np

from experiments.command import Record
from experiments.pca_backprop.figures import UNITS
from jaxmlp import confidence_interval

SETTINGS = {
    "learning_rate": "Rate",
    "batch_size": "Batch",
    "epochs": "Epochs",
    "input_noise": "Input noise",
    "weight_decay": "Weight decay",
}


def compare(relu: Record, sigmoid: Record) -> dict[str, str]:
    """What writeup.typ says of the ReLU network and the sigmoid one of its width."""
    return {
        "accuracy": f"With {relu['hidden']} hidden units, ReLU's test error is {final(relu):.2%} "
        f"and the sigmoid's {final(sigmoid):.2%}. {_verdict(relu, sigmoid)} Their squared losses "
        f"there are {final(relu, 'test_loss'):.4f} and {final(sigmoid, 'test_loss'):.4f}.",
        "pace": _pace(relu, sigmoid),
        "differences": _differences(relu, sigmoid),
        "slopes": _slopes(relu, sigmoid),
        "limit": _limit(relu, sigmoid),
    }


def final(network: Record, key: str = "test_error") -> float:
    """The mean over seeds, after the last epoch."""
    return float(np.mean(network[key]))


def _early(network: Record) -> float:
    """The training error after one epoch."""
    curves = network["curves"]
    return float(np.interp(1, curves["epochs"], curves["train_error"]["mean"]))


def _verdict(relu: Record, sigmoid: Record) -> str:
    """The two share their seeds, hence their first weights and data order, so they pair up."""
    paired = not (relu["diverged"] or sigmoid["diverged"])
    gap = paired and confidence_interval(np.subtract(relu["test_error"], sigmoid["test_error"]))
    if not gap:
        return "That cannot be tested with one seed, or with seeds that diverged."
    low, high = gap
    better = "ReLU" if high < 0 else "the sigmoid" if low > 0 else "neither"
    return (
        f"Paired by seed, the difference has the 95% interval {100 * low:+.2f} to "
        f"{100 * high:+.2f} points, so on this test set {better} is clearly better."
    ).replace("-", "−")


def _pace(relu: Record, sigmoid: Record) -> str:
    """Both ends of training, because the network that starts ahead need not finish ahead."""
    start = _early(relu), _early(sigmoid)
    end = final(relu, "train_error"), final(sigmoid, "train_error")
    pace = "faster" if start[0] < start[1] else "no faster"
    fit = "a closer" if end[0] < end[1] else "a looser" if end[0] > end[1] else "the same"
    return (
        f"ReLU starts {pace}: after one epoch its training error is {start[0]:.2%}, against "
        f"{start[1]:.2%}. It ends with {fit} fit to the training set: {end[0]:.2%}, against "
        f"{end[1]:.2%}."
    )


def _differences(relu: Record, sigmoid: Record) -> str:
    ours, theirs = relu["config"], sigmoid["config"]
    changes = [
        f"{label.lower()} {ours[axis]:g} against {theirs[axis]:g}"
        for axis, label in SETTINGS.items()
        if ours[axis] != theirs[axis]
    ]
    if relu["output_activation"] != sigmoid["output_activation"]:
        changes.insert(0, f"{UNITS[relu['output_activation']]} outputs")
    if not changes:
        return "The two networks differ in nothing but their hidden units."
    return (
        "Not all of that need come from the hidden units, as the ReLU network also has "
        f"{'; '.join(changes)}."
    )


def _slopes(relu: Record, sigmoid: Record) -> str:
    ours, theirs = relu["mean_slope"], sigmoid["mean_slope"]
    ahead = _early(relu) < _early(sigmoid)
    moral = "which fits its quicker start" if ahead else "yet that bought no quicker start"
    return (
        f"In the trained networks {ours:.1%} of the hidden ReLUs are active on a training image, a "
        f"mean slope of {ours:.3f} against the sigmoids' {theirs:.3f}. "
        + (
            f"So ReLU's is {ours / theirs:.1f} times as steep, {moral}."
            if ours > theirs
            else "So ReLU's is no steeper on average, though its active units lose nothing."
        )
    )


def _limit(relu: Record, sigmoid: Record) -> str:
    if all(final(network, "train_error") < final(network) / 2 for network in (relu, sigmoid)):
        return (
            "Here both networks end with under half as much error on the training set as on the "
            "test set. What limits them is generalisation, which a stronger gradient does not "
            "improve."
        )
    return (
        "Here training error is still over half of test error for at least one network, so the "
        "final scores also reflect how far each has got with fitting."
    )
