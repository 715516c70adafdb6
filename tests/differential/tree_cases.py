"""Trees, forests and boosted trees, trained on random tables and exported by their libraries' own converters."""

from typing import Any

import numpy as np
import onnxmltools
import skl2onnx
from check import Case
from lightgbm import LGBMClassifier, LGBMRegressor
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, tree
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from xgboost import XGBClassifier, XGBRegressor

FEATURES = 4
TRAINED = 150
FEW: dict[str, Any] = {"n_estimators": 6, "random_state": 0}
LIGHTGBM: dict[str, Any] = FEW | {"n_jobs": 1, "verbose": -1, "min_child_samples": 5}
# A classifier and a regressor of each kind.
KINDS = [
    (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor, {"random_state": 0}),
    (ensemble.RandomForestClassifier, ensemble.RandomForestRegressor, FEW),
    (ensemble.ExtraTreesClassifier, ensemble.ExtraTreesRegressor, FEW | {"max_depth": 5}),
    (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor, FEW),
    (XGBClassifier, XGBRegressor, FEW | {"n_jobs": 1}),
    (LGBMClassifier, LGBMRegressor, LIGHTGBM),
]


def trees(rng: np.random.Generator) -> Case:
    is_whole, classes = rng.random() < 0.5, int(rng.choice([0, 2, 2, 3, 3]))
    rows = rng.normal(0, 4, (2 * TRAINED, FEATURES)).round(0 if is_whole else 2).clip(-16, 15).astype(np.float32)
    values = rows @ rng.normal(size=FEATURES) + rng.normal(0, 2, len(rows))
    targets = np.argsort(np.argsort(values)) * classes // len(rows) if classes else values
    classifier, regressor, settings = KINDS[rng.integers(len(KINDS))]
    model = (classifier if classes else regressor)(**settings)
    types = [("x", FloatTensorType([None, FEATURES]))]
    match type(model).__module__.split(".")[0]:
        case "xgboost":
            exported = onnxmltools.convert_xgboost(model.fit(rows[:TRAINED], targets[:TRAINED]), initial_types=types)
        case "lightgbm":
            categories = [0] if is_whole and rng.random() < 0.5 else []
            rows[:, categories] = np.abs(rows[:, categories]) // 2
            model.fit(rows[:TRAINED], targets[:TRAINED], categorical_feature=categories)
            exported = onnxmltools.convert_lightgbm(model, initial_types=types)
        case _:
            # On whole numbers a scaled value can lie on a threshold, where the export itself is a rounding off.
            model = make_pipeline(StandardScaler(), model) if not is_whole and rng.random() < 0.3 else model
            targets = (
                np.array(["elm", "ash", "oak"])[targets.astype(int)] if classes and rng.random() < 0.5 else targets
            )
            exported = skl2onnx.to_onnx(model.fit(rows[:TRAINED], targets[:TRAINED]), rows[:1])
    options = ["--input-type", "i5"] if is_whole and rng.random() < 0.7 else []
    operators = {node.op_type for node in exported.graph.node}
    return Case(exported.SerializeToString(), rows, np.asarray(model.predict(rows)), operators, options)
