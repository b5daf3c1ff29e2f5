"""Encodings that release 0.1.0 saved, rewritten as today's. They give the very same inputs."""

from typing import Any

from jaxmlp.data.sources.cells import column_name


def migrate(saved: dict[str, Any]) -> dict[str, Any]:
    features, target = saved["features"], saved["target"]
    return {
        **(_table(features) if features["kind"] == "table" else _array(features)),
        "target": target["name"],
        "classes": target.get("classes"),
        "target_centre": target.get("centre", 0.0),
        "target_spread": target.get("spread", 1.0),
        "embeddable": False,
    }


def _array(saved: dict[str, Any]) -> dict[str, Any]:
    names = saved.get("names") or [column_name(index) for index in range(saved["inputs"])]
    dropped = {names[index]: "constant in the training rows" for index in saved["unused"]}
    flagged = {names[index] for index in saved["flagged"]}
    kinds = {name: "number" for name in names if name not in dropped}
    scaled = kinds if saved["kind"] == "numbers" else []
    encoders = [
        _number(name, centre, spread) | {"flag": name in flagged, "blanks": 1.0}
        for name, centre, spread in zip(scaled, saved["centres"], saved["spreads"], strict=True)
    ]
    schema = {"names": names, "kinds": kinds, "dropped": dropped, "array": True}
    return {"schema": schema, "encoders": encoders, "images": saved["kind"] == "pixels"}


def _table(saved: dict[str, Any]) -> dict[str, Any]:
    schema = {key: saved[key] for key in ("names", "target", "untidy", "dropped")}
    schema["kinds"] = {column["name"]: column["kind"] for column in saved["columns"]}
    schema["conventions"] = {key: saved[key] for key in ("missing", "decimal", "dates", "units")}
    return {"schema": schema, "encoders": [_column(column) for column in saved["columns"]]}


def _column(saved: dict[str, Any]) -> dict[str, Any]:
    """No input counts as continuous, so each column's inputs stay side by side."""
    saved = saved | {"blanks": 1.0}  # not known
    if saved["kind"] == "category":
        return saved | {"type": "category"}
    if saved.get("raw"):
        return saved | {"type": "number", "continuous": False}
    return saved | _number(saved["name"], *saved["scale"]) | {"continuous": False}


def _number(name: str, centre: float, spread: float) -> dict[str, Any]:
    return {"type": "number", "name": name, "centre": centre, "spread": spread, "squashed": True}
