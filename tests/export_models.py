"""Trains small models in the frameworks that collaborations use, and exports them to tests/data/exported.

Each comes with a table of inputs and of what its own framework makes of them. The files are kept, so that the
tests need none of these packages. To make them again:

    micromamba create -n frameworks -c conda-forge pytorch-cpu onnxscript keras scikit-learn skl2onnx \\
        py-xgboost-cpu lightgbm onnxmltools pandas
    micromamba run -n frameworks python tests/export_models.py
"""

import os
from pathlib import Path

os.environ["KERAS_BACKEND"] = "torch"

import keras
import lightgbm
import numpy as np
import onnx
import onnxmltools
import pandas as pd
import skl2onnx
import torch
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from sklearn import ensemble, neural_network, pipeline, preprocessing

FOLDER = Path(__file__).parent / "data/exported"
ROWS = 40
random = np.random.default_rng(1)
torch.manual_seed(1)


def jets(count):
    table = {
        "pt": random.uniform(200, 900, count),
        "eta": random.normal(0, 1, count),
        "mass": random.uniform(20, 250, count),
        "n_b": random.integers(0, 3, count),
    }
    return pd.DataFrame(table).round(5)


def save(name, model, table):
    for part in [*model.graph.node, *model.graph.input, *model.graph.output, model.graph]:
        del part.metadata_props[:]  # They hold the paths of the machine that exported it.
    del model.graph.value_info[:]
    onnx.save(model, FOLDER / f"{name}.onnx")
    table.to_csv(FOLDER / f"{name}.csv", index=False, float_format="%.9g")


def from_torch(network, inputs, outputs):
    batch = torch.export.Dim("batch")
    shapes = [{0: batch} for _ in inputs]
    arguments = tuple(inputs.values())
    return torch.onnx.export(
        network.eval(), arguments, input_names=[*inputs], output_names=outputs, dynamic_shapes=shapes
    ).model_proto


class EventTagger(torch.nn.Module):
    """A deep set of up to four jets, beside two numbers of the event."""

    def __init__(self):
        super().__init__()
        self.each = torch.nn.Conv1d(2, 8, 1)
        self.head = torch.nn.Linear(10, 4)

    def forward(self, jets, event, mask):
        pooled = torch.tanh(self.each(jets)).masked_fill(~mask[:, None, :], 0).sum(2)
        values = self.head(torch.cat([pooled, event], 1))
        return values[:, :3], values[:, 3]


def event_tagger():
    table = pd.DataFrame({"met": random.uniform(10, 500, ROWS), "ht": random.uniform(300, 2000, ROWS)}).round(2)
    table["jets_count"] = random.integers(0, 5, ROWS)
    mask = np.arange(4) < table["jets_count"].to_numpy()[:, None]
    pt, eta = random.uniform(30, 500, (ROWS, 4)).round(2) * mask, random.normal(0, 1, (ROWS, 4)).round(2) * mask
    for jet in range(4):
        table[f"jets_{jet}_pt"], table[f"jets_{jet}_eta"] = pt[:, jet], eta[:, jet]
    inputs = {
        "jets": torch.tensor(np.stack([np.log(np.maximum(pt, 1)) - 4 * mask, eta], 1), dtype=torch.float32),
        "event": torch.tensor(np.stack([table["met"] / 100, np.log(table["ht"]) - 7], 1), dtype=torch.float32),
        "mask": torch.tensor(mask),
    }
    network = EventTagger()
    logits, mass = (values.detach() for values in network(*inputs.values()))
    table["score"], table["mass"] = torch.softmax(logits, 1)[:, 2], 100 * mass + 500
    save("torch_lists", from_torch(network, inputs, ["logits", "regression"]), table)


class MixtureDensity(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Linear(2, 16), torch.nn.Tanh(), torch.nn.Linear(16, 9))

    def forward(self, x):
        logits, means, widths = self.layers(x).split(3, 1)
        return logits, 3 * means, torch.nn.functional.softplus(widths)


def mixture_density():
    table, network = jets(ROWS), MixtureDensity()
    x = torch.tensor(np.stack([np.log(table["pt"]) - 6, table["eta"]], 1), dtype=torch.float32)
    logits, means, widths = (values.detach().double() for values in network(x))
    kinds = torch.distributions
    density = kinds.MixtureSameFamily(kinds.Categorical(logits=logits), kinds.Normal(means, widths))
    drawn = density.sample()
    table["response"], table["response_above"] = torch.exp(0.1 * drawn), 1 - density.cdf(drawn)
    save("torch_mixture", from_torch(network, {"x": x}, ["logits", "means", "widths"]), table)


def standardised(table):
    columns = [(np.log(table["pt"]) - 6.2) / 0.4, table["eta"], table["mass"] / 100, table["n_b"]]
    return np.stack(columns, 1).astype("f4")


def keras_classifier(x, labels):
    layers = keras.layers
    keras.utils.set_random_seed(1)
    hidden = [layers.Dense(12, "relu"), layers.BatchNormalization(), layers.Dropout(0.1), layers.Dense(1, "sigmoid")]
    network = keras.Sequential([keras.Input((4,)), *hidden])
    network.compile("adam", "binary_crossentropy")
    network.fit(x, labels, epochs=20, verbose=0)
    table = jets(ROWS)
    table["score"] = network.predict(standardised(table), verbose=0)[:, 0]
    network.export(FOLDER / "keras.onnx", format="onnx")
    save("keras", onnx.load(FOLDER / "keras.onnx"), table)
    (FOLDER / "keras.onnx.data").unlink(missing_ok=True)


def fitted(name, estimator, x, target, convert):
    """A classifier's `score` is the probability of its last class."""
    estimator.fit(x, target)
    table = jets(ROWS)
    if hasattr(estimator, "predict_proba"):
        table["score"] = estimator.predict_proba(standardised(table))[:, -1]
    else:
        table["score"] = estimator.predict(standardised(table))
    save(name, convert(estimator), table)


def main():
    FOLDER.mkdir(exist_ok=True)
    event_tagger()
    mixture_density()
    x = standardised(jets(600))
    value = x[:, 0] + x[:, 1] ** 2 - 1.5 * x[:, 2] + x[:, 3] + random.normal(0, 0.5, len(x))
    two, three = (value > 0).astype(int), np.digitize(value, [-0.5, 1])
    ports = [("input", FloatTensorType([None, 4]))]

    def scikit(estimator):
        return skl2onnx.to_onnx(estimator, x[:1])

    def of_xgboost(estimator):
        return onnxmltools.convert_xgboost(estimator, initial_types=ports)

    def of_lightgbm(estimator):
        return onnxmltools.convert_lightgbm(estimator, initial_types=ports)

    def scaled(estimator):
        return pipeline.make_pipeline(preprocessing.StandardScaler(), estimator)

    small = {"n_estimators": 8, "max_depth": 3, "random_state": 1}
    fitted("sklearn_mlp", scaled(neural_network.MLPClassifier(8, max_iter=1000, random_state=1)), x, two, scikit)
    fitted("sklearn_forest", scaled(ensemble.RandomForestClassifier(**small)), x, two, scikit)
    fitted("sklearn_forest_3", ensemble.RandomForestClassifier(**small), x, three, scikit)
    fitted("sklearn_boosted", ensemble.GradientBoostingClassifier(**small), x, two, scikit)
    fitted("sklearn_regressor", ensemble.GradientBoostingRegressor(**small), x, value, scikit)
    fitted("xgboost", xgboost.XGBClassifier(**small), x, two, of_xgboost)
    fitted("xgboost_3", xgboost.XGBClassifier(**small), x, three, of_xgboost)
    fitted("xgboost_regressor", xgboost.XGBRegressor(**small), x, value, of_xgboost)
    fitted("lightgbm", lightgbm.LGBMClassifier(**small, verbose=-1), x, two, of_lightgbm)
    fitted("lightgbm_3", lightgbm.LGBMClassifier(**small, verbose=-1), x, three, of_lightgbm)
    fitted("lightgbm_regressor", lightgbm.LGBMRegressor(**small, verbose=-1), x, value, of_lightgbm)
    keras_classifier(x, two)


if __name__ == "__main__":
    main()
