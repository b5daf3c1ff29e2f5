"""MNIST on its top 50 principal directions, as the course distributed it."""

from pathlib import Path

import numpy as np

from jaxmlp.data import read_idx, write_idx

COMPONENTS = 50
FILES = "train-images-pca.idx2-double", "t10k-images-pca.idx2-double"


def project(
    train: np.ndarray, test: np.ndarray, components: int = COMPONENTS
) -> tuple[np.ndarray, np.ndarray]:
    """Both sets' raw pixels times the top eigenvectors of the training XᵀX, which is uncentred."""
    train, test = (images.reshape(len(images), -1).astype(float) for images in (train, test))
    directions = np.linalg.eigh(train.T @ train).eigenvectors[:, ::-1][:, :components]
    # An eigenvector's sign is arbitrary: fix it, so that every machine gets the same data.
    directions = directions * np.sign(directions[abs(directions).argmax(0), range(components)])
    return train @ directions, test @ directions


def through_files(projected: tuple[np.ndarray, ...], folder: Path) -> list[np.ndarray]:
    """Write the course's two files, and return what reading them gives."""
    for name, rows in zip(FILES, projected, strict=True):
        write_idx(folder / name, rows)
    return [read_idx(folder / name) for name in FILES]


def normalise(train: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Centre both by `train`, and divide by one number, which keeps the components' proportions."""
    centre, spread = train.mean(axis=0), np.sqrt(train.var(axis=0).mean())
    return (train - centre) / spread, (other - centre) / spread
