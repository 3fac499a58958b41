"""Each library's fit, on one thread, with its input already in the form that it likes best."""

import logging
import re
import subprocess
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd


def nominal_columns(frame):
    return [i for i, dtype in enumerate(frame.dtypes) if dtype == "category"]


def ordinal(table, order="C"):
    """The table as float32, with codes for nominal values (−1 if unknown)."""
    if isinstance(table.X, np.ndarray):
        return np.asarray(table.X, np.float32, order=order)
    codes = table.X.apply(lambda cells: cells.cat.codes if cells.dtype == "category" else cells)
    return np.asarray(codes, np.float32, order=order)


class Ours:
    def __init__(self, train, **options):
        self.train, self.options = train, options

    def fit(self):
        return self.train.fit(**self.options)

    def size(self, model):
        return len(model.tree)

    def predict(self, model, test):
        return model.predict(test.X)


class ScikitLearn:
    def __init__(self, train, max_depth=None):
        from sklearn.tree import DecisionTreeClassifier

        self.train, self.X = train, ordinal(train, order="F")
        self.learner = DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=2, max_depth=max_depth, random_state=0
        )

    def fit(self):
        return self.learner.fit(self.X, self.train.y, sample_weight=self.train.weights)

    def size(self, model):
        return model.tree_.node_count

    def predict(self, model, test):
        return model.predict(ordinal(test))


class Ydf:
    def __init__(self, train):
        import ydf

        ydf.verbose(0)
        logging.getLogger("absl").setLevel(logging.ERROR)
        columns = self.columns(train) | {"label": train.y.astype(str)}
        weights = None
        if train.weights is not None:
            weights, columns["weight"] = "weight", train.weights.astype(np.float32)
        self.data = ydf.create_vertical_dataset(
            columns,
            columns=[ydf.Column("label", ydf.Semantic.CATEGORICAL, min_vocab_frequency=1)],
            include_all_columns=True,
        )
        self.learner = ydf.CartLearner(
            label="label", weights=weights, max_depth=-1, min_examples=2, num_threads=1
        )

    @staticmethod
    def columns(table):
        return {
            name: cells.astype(object).fillna("").to_numpy("S")
            if cells.dtype == "category"
            else cells.to_numpy(np.float32)
            for name, cells in table.frame.items()
        }

    def fit(self):
        return self.learner.train(self.data)

    def size(self, model):
        return model.num_nodes()

    def predict(self, model, test):
        return model.predict_class(self.columns(test)).astype(int)


class LightGbm:
    """One tree. Its clock covers binning, as ours covers sorting."""

    def __init__(self, train, leaves):
        import lightgbm

        self.lightgbm, self.train, self.X = lightgbm, train, ordinal(train)
        self.nominal = nominal_columns(train.frame)
        self.params = {
            "objective": "binary",
            "num_leaves": int(np.clip(leaves, 2, 131_072)),
            "min_data_in_leaf": 2,
            "learning_rate": 1.0,
            "num_threads": 1,
            "force_col_wise": True,
            "verbose": -1,
        }

    def fit(self):
        data = self.lightgbm.Dataset(
            self.X, self.train.y, weight=self.train.weights, categorical_feature=self.nominal
        )
        return self.lightgbm.train(self.params, data, num_boost_round=1)

    def size(self, model):
        return 2 * int(re.search(r"num_leaves=(\d+)", model.model_to_string())[1]) - 1

    def predict(self, model, test):
        return model.predict(ordinal(test), num_threads=1) > 0.5


class OneDal:
    """A forest of one tree, on all the rows and attributes. Its clock covers binning."""

    def __init__(self, train):
        from sklearnex.ensemble import RandomForestClassifier

        self.train, self.X = train, self.complete(train)
        self.learner = RandomForestClassifier(
            1, bootstrap=False, max_features=None, min_samples_leaf=2, n_jobs=1, random_state=0
        )

    @staticmethod
    def complete(table):
        # With a NaN it would hand the fit to scikit-learn.
        return np.nan_to_num(ordinal(table), nan=-1e9)

    def fit(self):
        return self.learner.fit(self.X, self.train.y, sample_weight=self.train.weights)

    def size(self, model):
        return model.estimators_[0].tree_.node_count

    def predict(self, model, test):
        return model.predict(self.complete(test))


def run_j48(jar, train, test, timeout=300):
    """Seconds by Weka's own clock, which leaves out Java's start and the files; size; error."""
    with TemporaryDirectory() as folder:
        classes = max(train.n_classes, test.n_classes)
        write_arff(f"{folder}/train.arff", train, classes)
        write_arff(f"{folder}/test.arff", test, classes)
        java = ["java", "-Xss64m", "-XX:MaxRAMPercentage=50", "-XX:+UseSerialGC", "-cp", str(jar)]
        j48 = ["weka.classifiers.trees.J48", "-v", "-t", "train.arff", "-T", "test.arff"]
        report = subprocess.run(
            java + j48, cwd=folder, capture_output=True, text=True, timeout=timeout, check=True
        ).stdout
    patterns = (
        r"Time taken to build model: ([\d.]+)",
        r"Size of the tree :\s+(\d+)",
        r"Incorrectly Classified Instances\s+\S+\s+([\d.]+)",
    )
    return [float(re.search(pattern, report)[1]) for pattern in patterns]


def write_arff(path, table, n_classes):
    def values(count):
        return "{" + ",".join(map(str, range(count))) + "}"

    header, columns = ["@relation table"], []
    for i, (_, cells) in enumerate(table.frame.items()):
        nominal = cells.dtype == "category"
        header.append(f"@attribute x{i} {values(len(cells.cat.categories)) if nominal else 'real'}")
        columns.append(cells.cat.codes.astype("Int64").mask(cells.isna()) if nominal else cells)
    header += [f"@attribute class {values(n_classes)}", "@data\n"]
    columns.append(pd.Series(table.y))
    if table.weights is not None:
        columns.append("{" + pd.Series(table.weights).astype(str) + "}")
    with open(path, "w") as file:
        file.write("\n".join(header))
        pd.concat(columns, axis=1).to_csv(file, header=False, index=False, na_rep="?")
