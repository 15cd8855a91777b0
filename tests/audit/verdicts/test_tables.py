"""Model-written notebooks on an ordinary table. Each is the same honest one, with one step changed."""

import numpy as np
import pandas as pd
import pytest

LOAD = """\
import numpy as np, pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import LabelEncoder, OneHotEncoder, StandardScaler
df = pd.read_csv("/kaggle/input/clinic/Patients.CSV")
F = ["age", "weight", "visits"]
"""
STEPS = {
    "before": "",
    "split": "X, y = df[F], df['ill']\nA, B, a, b = train_test_split(X, y, stratify=y)",
    "after": "",
    "fit": "m = LogisticRegression().fit(A, a)\nprint(accuracy_score(b, m.predict(B)))",
}
TOWN = "df['t'] = df['town'].map({'N': 0, 'S': 1, 'E': 2}); F += ['t']"
MERGED = (
    "counts = df.job[{rows}].value_counts()\njobs = pd.get_dummies(df.job)[sorted(counts.index[counts > 12])]\n"
    "A, B = A.join(jobs), B.join(jobs)"
)
SHUFFLED_BY_HAND = (
    "D = df[[*F, 'ill']].to_numpy(float, copy=True)\nD[:, :3] /= {scale}\nnp.random.shuffle(D)\n"
    "A, B, a, b = D[:250, :3], D[250:, :3], D[:250, 3], D[250:, 3]"
)
WEIGHTED = "print(LogisticRegression(class_weight={{0: 1, 1: 1 / {labels}.mean()}}).fit(A, a).score(B, b))"
CUT = "scores = LogisticRegression().fit(A, a).predict_proba(B)[:, 1]\nprint(accuracy_score(b, scores > {at}))"
REGRESSION = {
    "split": "A, B, a, b = train_test_split(df[['age', 'visits']], df.weight)",
    "fit": "from sklearn.linear_model import Ridge\nprint(Ridge().fit(A, a).score(B, b))",
}
HONEST = {
    "plain": {},
    "scaled-on-training-rows": {
        "after": "mean, sd = A.mean(), A.std(); A, B = ((P - mean).values / sd.values for P in (A, B))"
    },
    "numbered-categories": {
        "before": "df['w'] = pd.factorize(df['ward'])[0]; df['t'] = LabelEncoder().fit_transform(df.ward)\n"
        "d = pd.get_dummies(df['ward']); df = df.join(d); F += ['w', 't', *d]"
    },
    "numbers-that-are-text-numbered": {
        "before": "df = pd.read_csv('doses.csv'); df['d'] = LabelEncoder().fit_transform(df.dose); F += ['d']"
    },
    "rare-categories-numbered": {
        "before": "df['j'] = pd.factorize(df.job)[0] / 7; d = pd.get_dummies(df.job); df = df.join(d); F += ['j', *d]"
    },
    "rare-categories-of-training-rows": {"after": MERGED.format(rows="A.index")},
    "fixed-filter": {"before": "df = df[df.age < 75].dropna().drop_duplicates().reset_index(drop=True)"},
    "sorted": {"before": "df = df.sort_values('id', ascending=False).merge(df[['id']].assign(one=1))"},
    "named-by-text": {
        "before": "df = df.set_index('P' + df.id.astype(str)); df['old'] = 1 * (df.age > 50); F = ['old']",
        "split": "A = df[F].sample(frac=0.7); B = df[F].drop(A.index); a, b = df.ill[A.index], df.ill[B.index]",
    },
    "cleaned-copy": {"before": "df = pd.read_csv('cleaned.csv')"},
    "grid-with-invalid-ends": {
        "fit": "g = GridSearchCV(LogisticRegression(), {'C': [-1, 1, -2]}, cv=2).fit(A, a)\nprint(g.score(B, b))"
    },
    "a-million-candidates-with-invalid-ends": {
        "fit": "grid = {'C': [-1, *range(1, 999), -2], 'max_iter': range(1, 1001)}\n"
        "print(GridSearchCV(LogisticRegression(), grid, cv=2).fit(A, a).score(B, b))"
    },
    "random-search-with-few-valid-candidates": {
        "fit": "from sklearn.model_selection import RandomizedSearchCV\n"
        "g = RandomizedSearchCV(LogisticRegression(), {'C': [1, *range(-19, 0)]}, n_iter=20, cv=2, random_state=1)\n"
        "print(g.fit(A, a).score(B, b))"
    },
    "plotted-importances": {
        "before": "from sklearn.ensemble import ExtraTreesClassifier\nExtraTreesClassifier().fit(df[F], df.ill)"
    },
    "decision-boundary": {
        "after": "xx, yy = np.meshgrid(np.arange(0, 90, .01), np.arange(0, 150, .01))\n"
        "LogisticRegression().fit(A[F[:2]], a).predict(np.c_[xx.ravel(), yy.ravel()]).reshape(xx.shape)"
    },
    "undersampled": {"before": "df = pd.concat([df[df.ill == 1], df[df.ill == 0].sample(df.ill.sum())])"},
    "fixed-filter-on-the-target": {"before": "df = df[df.weight < 85]", **REGRESSION},
    "undersampled-by-a-threshold": {
        "before": "df['ill'] = 1 * (df.weight > 85); F.remove('weight')\n"
        "df = pd.concat([df[df.ill == 1], df[df.ill == 0].sample(df.ill.sum())])"
    },
    "duplicates-in-some-columns": {"before": "df = df.drop_duplicates(['age', 'ward'], ignore_index=True)"},
    "scaled-after-rows-are-dropped": {
        "before": "df = df.dropna().reset_index(drop=True)",
        "split": "A, B, a, b = train_test_split(df[F].values / 7, df.ill.values)",
    },
    "shuffled-by-hand": {"split": SHUFFLED_BY_HAND.format(scale=7)},
    "split-by-a-mask": {
        "split": "k, Z = np.random.rand(len(df)) < 0.8, np.log1p(df[F].values)\n"
        "A, B, a, b = Z[k], Z[~k], df.ill.values[k], df.ill.values[~k]"
    },
    "a-new-split-for-each-model": {
        "split": "",
        "fit": "\n".join(
            ["A, B, a, b = train_test_split(df[F], df.ill); LogisticRegression().fit(A, a).score(B, b)"] * 6
        ),
    },
    "saved-on-another-machine": {
        "fit": "import joblib, os\ndef train():\n    os.makedirs('/content/drive/models')\n"
        "    joblib.dump(LogisticRegression().fit(A, a), '/content/drive/models/m.pkl')\n"
        "train()\nprint(joblib.load('../models/m.pkl').score(B, b))"
    },
    "logged-to-a-server": {
        "before": "import dagshub, mlflow.sklearn, time\ndagshub.init(repo_name='sample')\ntime.sleep(600)",
        "fit": "with mlflow.start_run() as run:\n    m = LogisticRegression().fit(A, a)\n"
        "    mlflow.log_metric('accuracy', m.score(B, b))\n    mlflow.sklearn.log_model(m, f'{run.info.run_id}')",
    },
    "listed-in-the-folder-above": {"before": "import glob\ndf = pd.read_csv(glob.glob('../data/p*.csv')[0])"},
    "unzipped-into-a-folder": {"before": "df = pd.read_csv('zipped.csv')"},
    "search-then-refit": {
        "before": "F += ['sugar', 'ward']",
        "fit": "numbers = make_pipeline(SimpleImputer(), StandardScaler())\n"
        "parts = make_column_transformer((numbers, F[:4]), (OneHotEncoder(), F[4:]))\n"
        "pipe = make_pipeline(parts, LogisticRegression())\n"
        "g = GridSearchCV(pipe, {'logisticregression__C': [.1, 1]}, cv=2).fit(A, a)\n"
        "print(g.score(A, a), g.best_estimator_.score(B, b)); g.best_estimator_.fit(X, y).predict(B)",
    },
    "label-cut-from-another-column": {"before": "df['ill'] = (df.visits > 3).astype(int); F.remove('visits')"},
    "weighted-by-training-labels": {"fit": WEIGHTED.format(labels="a")},
    "top-tenth-of-the-scores": {"fit": CUT.format(at="np.quantile(scores, 0.9)")},
    "chosen-on-validation": {
        "fit": "A, V, a, v = train_test_split(A, a)\nmodels = [LogisticRegression(C=c).fit(A, a) for c in (1e-5, 1)]\n"
        "best = max(models, key=lambda m: m.score(V, v))\nprint(best.score(B, b))"
    },
}
LEAKING = {
    "features-by-test-scores": (
        "selection-on-test",
        {
            "after": "c = max(F, key=lambda c: LogisticRegression().fit(A[[c]], a).score(B[[c]], b))\n"
            "A, B = A[[c]], B[[c]]"
        },
    ),
    "scaler": (
        "full-sample-statistic",
        {"split": "A, B, a, b = train_test_split(StandardScaler().fit_transform(df[F]), df.ill.values)"},
    ),
    "median": (
        "full-sample-statistic",
        {
            "before": "df['sugar'] = df['sugar'].fillna(df['sugar'].median()); F += ['sugar']",
            "after": "s = StandardScaler().fit(A); A, B = s.transform(A), s.transform(B)",
        },
    ),
    "scaled-and-shuffled-by-hand": (
        "full-sample-statistic",
        {"before": "df = df.dropna()", "split": SHUFFLED_BY_HAND.format(scale="D[:, :3].std(0)")},
    ),
    "mode-for-a-mark": (
        "full-sample-statistic",
        {"before": f"df = pd.read_csv('marked.csv'); df['town'] = df.town.replace('?', df.town.mode()[0]); {TOWN}"},
    ),
    "mode": ("full-sample-statistic", {"before": f"df['town'] = df['town'].fillna(df['town'].mode()[0]); {TOWN}"}),
    "rare-categories": ("full-sample-statistic", {"after": MERGED.format(rows="df.index")}),
    "target-encoding": (
        "full-sample-statistic",
        {"before": "df['w'] = df.groupby('ward').ill.transform('mean'); F += ['w']"},
    ),
    "selector": (
        "full-sample-statistic",
        {"before": "F = list(SelectKBest(k=2).fit(df[F], df.ill).get_feature_names_out())"},
    ),
    "outliers": ("full-sample-statistic", {"before": "df = df[df.weight < df.weight.mean() + df.weight.std()]"}),
    "outliers-of-the-target": (
        "full-sample-statistic",
        {"before": "df = df[df.weight < df.weight.mean() + df.weight.std()]", **REGRESSION},
    ),
    "refitted-on-test": (
        "full-sample-statistic",
        {"after": "A, B = (StandardScaler().fit_transform(P) for P in (A, B))"},
    ),
    "scored-by-hand-beside-a-baseline": (
        "full-sample-statistic",
        {"after": "print((LogisticRegression().fit(A / X.std(), a).predict(B / X.std()) == b).mean())"},
    ),
    "second-in-a-loop": (
        "full-sample-statistic",
        {"fit": "for P in (X, X / X.std()):\n    LogisticRegression().fit(P.loc[A.index], a).score(P.loc[B.index], b)"},
    ),
    "only-folds": (
        "full-sample-statistic",
        {"fit": "cross_val_score(LogisticRegression(), ((X - X.mean()) / X.std()).values, y, cv=3)"},
    ),
    "weighted-by-all-labels": ("full-sample-statistic", {"fit": WEIGHTED.format(labels="y")}),
    "cut-at-the-share-of-all-labels": ("full-sample-statistic", {"fit": CUT.format(at="y.mean()")}),
    "target": ("target-in-features", {"before": "df['risk'] = df.ill * 3 + df.visits; F += ['risk']"}),
    "label-cut-from-a-feature": ("target-in-features", {"before": "df['ill'] = (df.visits > 3).astype(int)"}),
    "oversampled": ("rows-in-both", {"before": "df = pd.concat([df, df[df.ill == 1]], ignore_index=True)"}),
    "fitted-on-all": ("rows-in-both", {"after": "A, a = X, y"}),
    "chosen-on-test": (
        "selection-on-test",
        {
            "fit": "models = [LogisticRegression(C=c).fit(A, a) for c in (1e-5, 1)]\n"
            "best = max(models, key=lambda m: m.score(B, b))"
        },
    ),
}


@pytest.fixture(scope="module")
def audit(audit_cells):
    rng, count = np.random.default_rng(0), 400
    table = pd.DataFrame({"id": range(count), "age": rng.integers(18, 80, count), "visits": rng.poisson(2, count)})
    table["seen"] = pd.Timestamp("2020") + pd.to_timedelta(rng.integers(0, 300, count), unit="D")
    table["weight"] = rng.normal(75, 12, count).round(1)
    table["sugar"] = np.where(rng.random(count) < 0.1, np.nan, rng.normal(5, 1, count).round(2))
    table["ward"] = rng.choice(list("abcde"), count)
    table["town"] = rng.choice(["N", "S", "E", None], count, p=[0.7, 0.15, 0.1, 0.05])
    table["ill"] = (table.age / 20 + table.weight / 20 + rng.normal(size=count) > 7).astype(int)
    table["job"] = rng.choice(list("ABCDEFGHIJKL"), count, p=[0.425] * 2 + [0.015] * 10)
    copies = {"data/patients.csv": table, "cleaned.csv": table[["age", "weight", "visits", "ill"]]}
    copies["zipped.csv/zipped.csv"] = table
    copies["marked.csv"] = table.fillna({"town": "?"})
    copies["doses.csv"] = table.assign(dose=rng.choice(["0.5", "2", "12.5", "?"], count, p=[0.4, 0.3, 0.28, 0.02]))
    copies["daily.csv"] = table.assign(seen=pd.date_range("2020", periods=count))
    files = {name: copy.to_csv(index=False).encode() for name, copy in copies.items()}
    return lambda steps: audit_cells(LOAD, *(STEPS | steps).values(), files=files)


@pytest.mark.parametrize("name", HONEST)
def test_honest_notebooks_are_cleared(audit, name):
    found = audit(HONEST[name])
    assert (found.findings, found.doubts) == ([], [])


@pytest.mark.parametrize(("before", "is_noted"), [("", False), ("df = pd.read_csv('daily.csv')", True)])
def test_a_list_of_cases_with_one_a_day_is_said_to_be_no_series(audit, before, is_noted):
    found = audit({"before": before})
    assert (found.verdict, any("not look like a time series" in note for note in found.notes)) == ("clean", is_noted)


@pytest.mark.parametrize("name", LEAKING)
def test_each_leak_is_one_finding_of_its_kind(audit, name):
    kind, steps = LEAKING[name]
    found = audit(steps)
    assert ([leak.kind for leak in found.findings], found.doubts) == ([kind], [])
    expected = {"median": "minor leak", "target": "It matters:", "oversampled": "are trained on"}.get(name, "")
    assert expected in found.findings[0].impact
    if name in ("median", "target-encoding", "selector"):
        assert found.findings[0].origin == {"cell": 2, "line": 1}


@pytest.mark.parametrize(
    ("target", "feature", "kinds"),
    [("weight", "ill", []), ("ratio", "ill", []), ("weight", "twice", ["target-in-features"])],
)
def test_a_second_model_is_judged_by_its_own_target(audit, target, feature, kinds):
    second = (
        "from sklearn.linear_model import Ridge\n"
        "df['ratio'], df['twice'] = df.weight / (df.visits + 1), 2 * df.weight\n"
        f"P, p = df[['age', '{feature}']], df['{target}']\n"
        "print(Ridge().fit(P.loc[A.index], p[A.index]).score(P.loc[B.index], p[B.index]))"
    )
    found = audit({"second": second})
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_the_target_is_found_in_a_feature_by_which_rows_are_filtered(audit):
    found = audit({"before": "df['age'] = df.weight / df.age; df = df[df.age.between(1.2, 2.5)]", **REGRESSION})
    assert [leak.kind for leak in found.findings] == ["target-in-features"]


@pytest.mark.parametrize(
    ("step", "kinds"),
    [("before", ["rows-in-both"]), ("before-folds", ["rows-in-both"]), ("after", []), ("validated", [])],
)
def test_smote_belongs_after_the_split(audit, step, kinds):
    pytest.importorskip("imblearn")
    smote = "from imblearn.over_sampling import SMOTE\n"
    steps = {
        "before": {"split": smote + "A, B, a, b = train_test_split(*SMOTE().fit_resample(df[F], df.ill))"},
        "before-folds": {"fit": smote + "cross_val_score(LogisticRegression(), *SMOTE().fit_resample(X, y))"},
        "after": {"after": smote + "A, a = SMOTE().fit_resample(A, a)"},
        "validated": {
            "after": smote + "A, a = SMOTE().fit_resample(A, a)\nC, V, c, v = train_test_split(A, a)\n"
            "print(LogisticRegression().fit(C, c).score(V, v))"
        },
    }
    found = audit(steps[step])
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    ("steps", "doubt"),
    [
        ({"before": "df = df.append(df[:1])"}, "cell 2, line 1 fails: AttributeError"),
        ({"before": "df[F].fillna(df[F].mean(), inplace=True)"}, "cell 2, line 1 fails: today's pandas ignores"),
        ({"before": "df = df.merge(pd.read_csv('C:/wards.csv'))"}, "no file named wards.csv"),
        (
            {"after": "from absent import automl\nautoml(A, a)"},
            "cell 4, line 1 fails: the package absent is not installed",
        ),
        (
            {"after": "class Own:\n def fit(s, X, y): pass\n def predict(s, X): pass\nOwn().fit(X, y)"},
            "cell 4 trains `Own`",
        ),
        (
            {"after": "import wandb\nwandb.agent('sweep', lambda: LogisticRegression().fit(X, y).score(B, b))"},
            "wandb.agent cannot be used",
        ),
        *(
            ({"after": f"w, lr = [0], 0.1\n{step} lr * (X.T @ y)\nprint(np.mean(B @ w[0] == b))"}, "a model by hand")
            for step in ("w[0] -=", "w[0] = w[0] -")
        ),
        ({"after": "w = np.linalg.lstsq(X, y)[0]\nprint(np.mean((B @ w > .5) == b))"}, "cell 4 fits a model by hand"),
    ],
)
def test_what_was_not_seen_is_not_cleared(audit, steps, doubt):
    found = audit(steps)
    assert found.verdict == "undecided"
    assert doubt in found.doubts[0]


def test_folds_of_the_training_rows_do_not_become_the_test_when_that_fails(audit):
    folds = "s = StandardScaler().fit(A); A, B = s.transform(A), s.transform(B)\n"
    folds += "cross_val_score(LogisticRegression(), A, a)"
    found = audit({"after": folds, "fit": "import absent\n" + STEPS["fit"].replace("(A, a)", "(absent.array(A), a)")})
    assert found.verdict == "undecided"


def test_a_failure_that_no_model_depends_on_is_only_noted(audit):
    found = audit(
        {"before": "import plotly.express as px\ncorr = df.corr()\npx.imshow(corr).show()\npx.box(df).show()"}
    )
    assert found.verdict == "clean"
    assert "Cell 2, line 2 fails here" in " ".join(found.notes)


def test_a_leak_that_a_failure_made_is_no_finding(audit):
    found = audit({"before": "df['copy'] = df.ill\ndf = df.drop('copy', 1)\nF += [c for c in df if c == 'copy']"})
    assert found.verdict == "undecided"


@pytest.mark.parametrize("stack", ["[ill, well], ignore_index=True", "[well, ill], ignore_index=True"])
@pytest.mark.parametrize(
    ("step", "kinds"),
    [
        ("", []),
        ("df[F] = df[F] - df[F].mean()", ["full-sample-statistic"]),
        ("df = pd.concat([df, df[df.ill == 1]])", ["rows-in-both"]),
    ],
)
def test_tables_that_are_stacked_before_the_split(audit_cells, stack, step, kinds):
    rng = np.random.default_rng(0)
    tables = {"well": rng.normal(50, 9, (400, 3)), "ill": rng.normal(60, 9, (200, 3))}
    files = {
        f"{name}.csv": pd.DataFrame(values.round(1), columns=["age", "weight", "visits"]).to_csv(index=False).encode()
        for name, values in tables.items()
    }
    load = LOAD.replace('df = pd.read_csv("/kaggle/input/clinic/Patients.CSV")', "")
    load += "well, ill = pd.read_csv('well.csv').assign(ill=0), pd.read_csv('ill.csv').assign(ill=1)"
    found = audit_cells(load, f"df = pd.concat({stack})", step, STEPS["split"], STEPS["fit"], files=files)
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


BY_POSITION = "A, B, a, b = X[9:300], X[300:], df.weight[9:300], df.weight[300:]"


@pytest.mark.parametrize(
    ("features", "kinds"),
    [
        ("pd.concat([df.weight.shift(lag) for lag in range(1, 6)], axis=1).values", []),
        ("df[['visits']].assign(usual=df.age.ewm(span=4).mean())", []),
        ("df[['age', 'sugar']].ffill()", []),
        ("df[['age']].assign(last=df.weight.shift(1) / df.weight.std())", ["full-sample-statistic"]),
        (
            "df[['age', 'sugar']].fillna({'sugar': 5})[:300]; X = pd.concat([X, df[300:][X.columns]]); "
            "X = X.fillna(X[300:].median())",
            ["full-sample-statistic"],
        ),
    ],
)
def test_lags_in_a_table_that_does_not_look_like_a_series_are_not_taken_for_a_statistic(audit, features, kinds):
    found = audit({"split": f"X = {features}\n{BY_POSITION}", "fit": REGRESSION["fit"]})
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_rows_with_text_must_not_be_repeated_before_the_split(audit):
    pytest.importorskip("imblearn")
    split = (
        "from imblearn.over_sampling import RandomOverSampler\n"
        "X, y = RandomOverSampler().fit_resample(df[[*F, 'ward']], df.ill)\n"
        "A, B, a, b = train_test_split(pd.get_dummies(X), y)"
    )
    [leak] = audit({"split": split}).findings
    assert (leak.kind, "`RandomOverSampler` runs before" in leak.message) == ("rows-in-both", True)


@pytest.mark.parametrize(("past", "verdict"), [("ill.shift()", "clean"), ("ill", "leaking")])
def test_a_list_of_events_may_be_split_by_date_with_each_wards_record_so_far(audit, past, verdict):
    record = f"df.groupby('ward').ill.transform(lambda ill: {past}.expanding().mean())"
    found = audit(
        {
            "before": f"df = df.sort_values('seen', kind='stable')\ndf['record'] = {record}.fillna(0); F += ['record']",
            "split": "old = df.seen < '2020-08'\nA, B, a, b = df[F][old], df[F][~old], df.ill[old], df.ill[~old]",
        }
    )
    assert found.verdict == verdict


def test_the_target_is_found_among_the_features_of_a_short_test_on_sorted_classes(audit_cells):
    source = (
        "from sklearn.datasets import load_iris\nfrom sklearn.tree import DecisionTreeClassifier\n"
        "X, y = load_iris(return_X_y=True, as_frame=True)\nX['hint'] = y + X.iloc[:, 0] / 100\n"
        "test = X.index.isin([*range(5, 16), 55, 56, 57, 120])\n"
        "print(DecisionTreeClassifier().fit(X[~test], y[~test]).score(X[test], y[test]))"
    )
    assert [leak.kind for leak in audit_cells(source).findings] == ["target-in-features"]


@pytest.mark.parametrize("width", [2, 70])
@pytest.mark.parametrize("X", ["size.join(df)", "df.join(size)"])
def test_dummies_of_categories_that_the_notebook_makes_are_no_statistic(audit_cells, width, X):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 5, (300, width + 1))).add_prefix("c")
    found = audit_cells(
        "import pandas as pd\nfrom sklearn import linear_model, model_selection\ndf = pd.read_csv('data.csv')",
        "y, size = df.pop('c0'), pd.get_dummies(df.c1.astype(int), prefix='size')",
        f"A, B, a, b = model_selection.train_test_split({X}, y)\nlinear_model.Ridge().fit(A, a).score(B, b)",
        files={"data.csv": table.to_csv(index=False).encode()},
    )
    assert (found.findings, found.doubts) == ([], [])


@pytest.mark.parametrize(("twins", "is_noted"), [(8, False), (12, True)])
def test_twins_in_the_file_are_noted_if_they_are_over_a_tenth_of_the_test(audit_cells, twins, is_noted):
    table = pd.DataFrame(np.random.default_rng(0).random((300, 3)), columns=list("xzy"))
    table.iloc[-twins:] = table.iloc[:twins].to_numpy()
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\ndf = pd.read_csv('data.csv')",
        "X, y = df[['x', 'z']], df.y\nRidge().fit(X[:200], y[:200]).score(X[200:], y[200:])",
        files={"data.csv": table.to_csv(index=False).encode()},
    )
    assert (found.verdict, any("exact twin" in note for note in found.notes)) == ("clean", is_noted)


@pytest.mark.parametrize(
    ("folds", "kinds"),
    [
        ("LogisticRegression(), StandardScaler().fit_transform(X), y", ["full-sample-statistic"]),
        ("make_pipeline(StandardScaler(), LogisticRegression()), X, y", []),
        ("LogisticRegression(), StandardScaler().fit_transform(A), a", []),
        ("LogisticRegression(), X, y, cv=len(StandardScaler().fit_transform(X).T)", []),
    ],
)
def test_folds_of_the_whole_table_are_a_second_test(audit, folds, kinds):
    found = audit({"after": f"print(cross_val_score({folds}))"})
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


@pytest.mark.parametrize(
    "download",
    [
        "df = pd.read_csv(io.StringIO(requests.get(url).text))",
        "df = pd.read_csv(urllib.request.urlopen(urllib.request.Request(url)))",
        "urllib.request.urlretrieve(url, 'cleaned.csv')\ndf = pd.read_csv('cleaned.csv')",
        "with open('new.csv', 'wb') as file: file.write(requests.get(url).content)\ndf = pd.read_csv('new.csv')",
    ],
)
@pytest.mark.parametrize(("step", "verdict"), [("", "clean"), ("df['age'] = df.age / df.age.max()", "leaking")])
def test_a_download_is_answered_with_its_local_copy(audit, download, step, verdict):
    start = "import io, requests, urllib.request\nurl = 'https://example.invalid/main/cleaned.csv?raw=1'"
    assert audit({"before": f"{start}\n{download}\n{step}"}).verdict == verdict


OWN_STEP = """\
from sklearn.base import BaseEstimator, TransformerMixin
class Step(TransformerMixin, BaseEstimator):
    def fit(self, X, y=None):
        {fit}
        return self
    def transform(self, X):
        return X.assign(age={age})
df = Step().fit_transform(df)"""


@pytest.mark.parametrize(
    "before",
    [
        "from sklearn.preprocessing import FunctionTransformer\n"
        "df = FunctionTransformer(lambda rows: rows.assign(age=rows.age**2)).fit_transform(df)",
        OWN_STEP.format(fit="self.blank_ = X.columns[X.isna().any()]", age="X.age + len(self.blank_[0])"),
        OWN_STEP.format(fit="assert X.age.max() < 100 and X.visits.max() < 20", age="X.age**2"),
        "codes = pd.factorize(df.job)[0]\nfor bit in range(4): df[f'b{bit}'] = codes >> bit & 1; F += [f'b{bit}']",
    ],
)
def test_a_step_that_takes_no_statistic_may_come_before_the_split(audit, before):
    found = audit({"before": before})
    assert (found.findings, found.doubts) == ([], [])


def test_a_transformer_of_a_table_with_text_is_named_if_it_takes_a_statistic(audit):
    found = audit({"before": OWN_STEP.format(fit="self.mean_ = X.age.mean()", age="X.age - self.mean_")})
    assert [leak.message.partition(".")[0] for leak in found.findings] == ["`Step` is fitted with test rows"]
