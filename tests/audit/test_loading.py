"""What the audit makes of tables as people really save them. No kernel is needed."""

import contextlib
import io
import sqlite3
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest

from grader.portable.leakage.loading.downloads import answer_downloads
from grader.portable.leakage.loading.files import Files
from grader.portable.leakage.loading.readers import Loading
from grader.portable.leakage.loading.tables import as_table, with_values
from grader.portable.leakage.loading.times import add_times
from tests.support import outcome, write_files

WALK = 1000 * np.exp(np.cumsum(np.random.default_rng(0).normal(0, 0.01, 240)))
DAYS = pd.bdate_range("2021-01-01", periods=240)
HOURS = pd.date_range("2021-01-01", periods=240, freq="h")
MONTHS = pd.date_range("2000-01-01", periods=240, freq="MS")


def described(frame):
    add_times(table := as_table(frame, ""), frame, {})
    return table


@pytest.mark.parametrize(
    ("write", "parse"),
    [
        ("{:,.2f}".format, lambda text: float(text.replace(",", ""))),
        ("${:.2f}".format, lambda text: float(text[1:])),
        ("{:.2f}%".format, lambda text: float(text[:-1])),
        (
            lambda x: f"{x:,.2f}".translate(str.maketrans(",.", ".,")),
            lambda t: float(t.replace(".", "").replace(",", ".")),
        ),
    ],
)
def test_numbers_written_as_text_change_in_a_form_that_the_notebook_still_parses(write, parse):
    frame = pd.DataFrame(
        {"price": [*map(write, WALK), "-"], "count": range(241), "side": ["buy", "sell"] * 120 + [None]}
    )
    values = as_table(frame, "").values
    np.testing.assert_allclose(values[:-1, 0], WALK, atol=0.005)
    values[200:] = values[200:] * [2, 1.5, 0]
    changed = with_values(frame, values)
    np.testing.assert_allclose(changed["price"][200:-1].map(parse), 2 * WALK[200:], atol=0.01)
    assert changed[:200].equals(frame[:200])
    assert changed.dtypes.equals(frame.dtypes)
    assert (changed["price"][240], set(changed["side"][200:-1])) == ("-", {"buy"})


@pytest.mark.parametrize(
    ("columns", "times"),
    [
        ({"Fecha": DAYS.strftime("%d/%m/%Y")}, DAYS),
        ({"Date": DAYS[::-1].strftime("%b %d, %Y")}, DAYS[::-1]),
        ({"Date": DAYS.tz_localize("America/New_York").astype(str)}, DAYS),
        ({"Month": MONTHS.strftime("%Y-%m")}, MONTHS),
        ({"Month": MONTHS.strftime("%d-%m-%Y")}, MONTHS),
        ({"Date": HOURS.strftime("%Y-%m-%d"), "Time": HOURS.strftime("%H:%M")}, HOURS),
        ({"date": DAYS.strftime("%Y%m%d").astype(int)}, DAYS),
        ({"date": DAYS.strftime("%d%m%Y").astype(int)}, DAYS),
        ({"unix": HOURS.as_unit("s").astype("int64")}, HOURS),
        ({"year": MONTHS.year, "month": MONTHS.month}, MONTHS),
        ({"date": DAYS[:120].repeat(2), "ticker": ["A", "B"] * 120}, DAYS[:120].repeat(2)),
    ],
)
def test_a_series_is_dated(columns, times):
    table = described(pd.DataFrame({**columns, "load": WALK}))
    assert table.is_series
    assert (table.times == times.to_numpy()).all()


def test_a_series_needs_no_dates_and_a_table_may_have_some():
    rng = np.random.default_rng(1)
    assert described(pd.DataFrame({"level": WALK})).is_series
    assert not described(pd.DataFrame({"sold": rng.choice(DAYS[:90], 240), "price": rng.permutation(WALK)})).is_series
    assert not described(
        pd.DataFrame({"years": np.sort(WALK), "salary": np.sort(WALK) + rng.normal(size=240)})
    ).is_series


def test_one_case_a_day_does_not_make_a_series():
    rng = np.random.default_rng(2)
    cases = pd.DataFrame(
        {"joined": DAYS, "age": rng.normal(size=240), "pay": rng.normal(size=240), "left": [0, 1] * 120}
    )
    assert not described(cases).is_series
    assert described(cases.assign(pay=WALK)).is_series


def test_files_are_found_by_paths_of_other_machines(tmp_path, monkeypatch):
    monkeypatch.chdir(write_files(tmp_path, dict.fromkeys(["data/My Prices.CSV", "a/x.csv", "b/x.csv", "y-1.csv"], "")))
    find = Files().find
    for path in (
        "/content/drive/my prices.csv",
        r"C:\Users\me\My Prices (1).csv",
        "https://host/My%20Prices.csv?raw=1",
        "My Prices.csv.csv",
    ):
        assert find(path) == str(tmp_path / "data" / "My Prices.CSV")
    assert (find("../input/b/x.csv"), find("y.csv")) == (str(tmp_path / "b" / "x.csv"), str(tmp_path / "y-1.csv"))
    with pytest.raises(FileNotFoundError, match=r"no file named z\.csv"):
        find("/kaggle/input/z.csv")


@pytest.mark.parametrize("today", ["2027-01-02", "2027-01-03", "2027-01-04", "2027-01-07"])
def test_a_period_of_days_has_as_many_sessions_on_any_day_of_the_week(monkeypatch, today):
    monkeypatch.setattr(sys, "modules", modules := dict(sys.modules))
    monkeypatch.setattr(pd.Timestamp, "today", lambda: pd.Timestamp(today))
    answer_downloads(Loading(Files(), {}, {}))
    download = modules["yfinance"].download
    assert (len(download("AAPL", period="1d", interval="1m")), len(download("AAPL", period="5d"))) == (390, 5)


def test_downloads_have_the_libraries_own_shapes(monkeypatch):
    monkeypatch.setattr(sys, "modules", modules := dict(sys.modules))
    answer_downloads(loading := Loading(Files(), {}, {}))
    yfinance, reader = modules["yfinance"], modules["pandas_datareader"]
    two = yfinance.download("msft aapl", "2020-01-01", "2020-07-01", progress=False)
    assert (two.columns.names, two.index.name, two.index.tz) == (["Price", "Ticker"], "Date", None)
    assert list(two.columns[:3]) == [("Close", "AAPL"), ("Close", "MSFT"), ("High", "AAPL")]
    assert str(two.index[-1].date()) == "2020-06-30"
    assert ((two["Low"] <= two["Close"]) & (two["Close"] <= two["High"])).all(axis=None)
    history = yfinance.Ticker("AAPL").history(period="max")
    assert list(history) == ["Open", "High", "Low", "Close", "Volume", "Dividends", "Stock Splits"]
    assert (history["Close"].tz_localize(None)[two.index] == two["Close", "AAPL"]).all()
    assert yfinance.download("AAPL", period="1Mo", interval="1h", auto_adjust=False).columns[0] == ("Adj Close", "AAPL")
    assert reader.DataReader("AAPL", "stooq", "2020-01-01", "2020-07-01").index.is_monotonic_decreasing
    assert list(reader.get_data_yahoo("AAPL")) == ["High", "Low", "Open", "Close", "Volume", "Adj Close"]
    assert all(table.is_series for table in loading.tables.values())
    assert "synthetic" in next(iter(loading.notes))


@pytest.mark.parametrize(
    ("version", "levels", "has_adjusted_close"), [("0.2.44", 1, True), ("0.2.50", 2, True), ("0.2.51", 2, False)]
)
def test_a_download_has_the_shape_of_the_installed_yfinance(monkeypatch, tmp_path, version, levels, has_adjusted_close):
    write_files(tmp_path, {f"yfinance-{version}.dist-info/METADATA": f"Name: yfinance\nVersion: {version}\n"})
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "modules", modules := dict(sys.modules))
    answer_downloads(Loading(Files(), {}, {}))
    prices = modules["yfinance"].download("AAPL", "2020-01-01", "2020-07-01")
    assert (prices.columns.nlevels, "Adj Close" in prices) == (levels, has_adjusted_close)


@pytest.mark.parametrize(
    "load",
    [
        "np.loadtxt('load.txt')",
        "np.array([float(row[0]) for row in csv.reader(open('load.csv'))])",
        "pd.read_csv(io.BytesIO(files.upload()['load.csv']), header=None).values[:, 0]",
        "pd.read_csv('load.csv', header=None).to_csv('/content/x.csv') or pd.read_csv('/content/x.csv').values[:, 1]",
        "np.array([float(row[0]) for row in csv.reader(open('/content/drive/Load.csv'))])",
        "np.savetxt(f := open('/content/x.txt', 'w'), np.loadtxt('load.txt')) or f.close() or np.loadtxt('x.txt')",
        "(f := open('x.txt', 'w')).write(open('load.txt').read()) and (f.close() or np.loadtxt('x.txt'))",
    ],
)
def test_a_leak_is_found_through_any_reader(audit_cells, load):
    np.savetxt(text := io.BytesIO(), WALK, fmt="%.3f")
    found = audit_cells(
        "import csv, io, numpy as np, pandas as pd\nfrom google.colab import files\n"
        "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import train_test_split",
        f"v = {load}\nA, B, a, b = train_test_split(v[:-1, None], v[1:])\nRidge().fit(A, a).score(B, b)",
        files=dict.fromkeys(["load.txt", "load.csv"], text.getvalue()),
    )
    assert [leak.kind for leak in found.findings] == ["shuffled-split"]
    assert len(found.data) == 1


@pytest.mark.parametrize(("shuffle", "kinds"), [(True, ["shuffled-split"]), (False, [])])
def test_a_series_whose_file_gives_the_class_is_judged(audit_cells, shuffle, kinds):
    sky = np.random.default_rng(0).choice(["sun", "rain"], 240)
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.naive_bayes import GaussianNB\n"
        "from sklearn.model_selection import train_test_split\nw = pd.read_csv('w.csv')",
        f"A, B, a, b = train_test_split(w[['air']], w['sky'], shuffle={shuffle})\nGaussianNB().fit(A, a).score(B, b)",
        files={"w.csv": pd.DataFrame({"hour": HOURS, "air": WALK, "sky": sky}).to_csv(index=False).encode()},
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (kinds, [])


def test_tomorrows_label_may_stand_in_the_file_beside_todays_close(audit_cells):
    prices = pd.DataFrame({"Date": pd.bdate_range("2020-01-01", periods=len(WALK)), "Close": WALK})
    prices["Up"] = 1 * (prices.Close.shift(-1) > prices.Close)
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\ndf = pd.read_csv('p.csv')",
        "X, y = df[['Close']].values[:-1], df['Up'].values[:-1]",
        "Ridge().fit(X[:-61], y[:-61]).score(X[-60:], y[-60:])",
        files={"p.csv": prices.to_csv(index=False).encode()},
    )
    assert (found.findings, found.doubts) == ([], [])


def test_a_days_range_is_found_in_a_file_that_is_loaded_twice(audit_cells):
    prices = pd.DataFrame({"Date": pd.bdate_range("2020-01-01", periods=len(WALK)), "Close": WALK})
    spreads = np.random.default_rng(1).uniform(0.001, 0.01, (2, len(WALK)))
    prices = prices.assign(High=WALK * (1 + spreads[0]), Low=WALK * (1 - spreads[1]))
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\npd.read_csv('p.csv').head()",
        "df = pd.read_csv('p.csv', index_col='Date')\nX, y = df[['High', 'Low']], df['Close']",
        "Ridge().fit(X[:-60], y[:-60]).score(X[-60:], y[-60:])",
        files={"p.csv": prices.to_csv(index=False).encode()},
    )
    assert [leak.kind for leak in found.findings] == ["look-ahead-feature"]


def test_the_test_days_may_have_a_file_of_their_own(audit_cells):
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=len(WALK)), "x": WALK, "y": 3 * WALK[::-1]})
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge\nA, B = map(pd.read_csv, ['a.csv', 'b.csv'])",
        "Ridge().fit(A[['x']], A['y']).score(B[['x']], B['y'])",
        files={
            name: part.to_csv(index=False).encode() for name, part in (("a.csv", days[:-130]), ("b.csv", days[-130:]))
        },
    )
    assert (found.verdict, found.runs < 30) == ("clean", True)


def test_dates_are_read_in_the_format_that_the_notebook_spells_out(audit_cells):
    hours = pd.DataFrame({"when": HOURS.strftime("%d-%m-%Y %H.%M"), "cars": np.random.default_rng(0).random(240)})
    found = audit_cells(
        "import pandas as pd\nfrom sklearn import linear_model, model_selection\ndf = pd.read_csv('cars.csv')",
        "df['hour'] = pd.to_datetime(df['when'], format='%d-%m-%Y %H.%M').dt.hour",
        "A, B, a, b = model_selection.train_test_split(df[['hour']], df['cars'])",
        "linear_model.Ridge().fit(A, a).score(B, b)",
        files={"cars.csv": hours.to_csv(index=False).encode()},
    )
    assert [leak.kind for leak in found.findings] == ["shuffled-split"]


def test_an_hour_that_is_read_as_a_number_makes_a_series(audit_cells):
    hours = pd.DataFrame({"Date": HOURS.strftime("%d/%m/%Y"), "Time": HOURS.strftime("%H.%M")})
    hours = hours.assign(air=WALK, cars=np.random.default_rng(0).random(240))
    found = audit_cells(
        "import pandas as pd\nfrom sklearn import linear_model, model_selection\ndf = pd.read_csv('cars.csv')",
        "A, B, a, b = model_selection.train_test_split(df[['air']], df['cars'])",
        "linear_model.Ridge().fit(A, a).score(B, b)",
        files={"cars.csv": hours.to_csv(index=False).encode()},
    )
    assert [leak.kind for leak in found.findings] == ["shuffled-split"]


@pytest.mark.parametrize("cut", [120, 160])
def test_files_without_dates_are_not_taken_to_begin_on_one_day(audit_cells, cut):
    waves = WALK + 900 * np.sin(np.arange(len(WALK)) / 9)
    parts = {"train.csv": waves[:cut], "test.csv": waves[cut:]}
    found = audit_cells(
        "import pandas as pd\nfrom sklearn.linear_model import Ridge",
        "a, b = (pd.read_csv(name).to_numpy() for name in ('train.csv', 'test.csv'))",
        "print(Ridge().fit(a[:-1], a[1:]).score(b[:-1], b[1:]))",
        files={name: pd.DataFrame({"close": part}).to_csv(index=False).encode() for name, part in parts.items()},
    )
    assert (found.verdict, "order in time is unknown" in str(found.doubts)) == ("undecided", True)


def test_a_workbook_is_read_with_what_the_grader_installs(audit_cells, tmp_path):
    pd.DataFrame({"hour": HOURS, "air": WALK}).to_excel(tmp_path / "air.xlsx", index=False)
    found = audit_cells(
        "import pandas as pd\nfrom sklearn import linear_model, model_selection",
        "air = pd.read_excel('air.xlsx')['air']",
        "A, B, a, b = model_selection.train_test_split(air[:-1].to_frame(), air[1:])",
        "linear_model.LassoCV(cv=model_selection.TimeSeriesSplit()).fit(A, a).score(B, b)",
        files={"air.xlsx": (tmp_path / "air.xlsx").read_bytes()},
    )
    assert ([leak.kind for leak in found.findings], found.doubts) == (["shuffled-split"], [])


@pytest.mark.parametrize(
    "odd",
    [
        {"hour": HOURS},
        {"hour": WALK > 0},
        {"year": pd.array([2020, None] * 120, dtype="Int64")},
        {"year": 2020, "week": 20200101},
        {"date": [f"Jan {at % 28 + 1}, 2020 10:00 GMT+{at % 3}" for at in range(240)]},
        {"date": [f"{1000 + at}-01-01" for at in range(240)], "time": 1 / 3},
    ],
)
def test_no_column_that_resembles_a_time_makes_a_reader_fail(odd):
    frame = pd.DataFrame({"day of reading": pd.date_range("2020", periods=240), "air": WALK})
    for columns in (frame.assign(**odd), frame.assign(**odd).iloc[:, ::-1]):
        add_times(table := as_table(columns, ""), columns, {})
        assert table.is_series


@pytest.mark.parametrize(
    ("times", "form", "is_read"), [(MONTHS, "%b-%y", True), (MONTHS[::-1], "%y-%b", True), (DAYS[:240], "%b-%d", False)]
)
def test_a_month_with_two_digits_is_read_as_a_year_only_if_that_keeps_the_order(times, form, is_read):
    frame = pd.DataFrame({"Date": times.strftime(form), "Close": WALK})
    add_times(table := as_table(frame, ""), frame, {})
    assert np.array_equal(table.times, times) if is_read else table.times is None


@pytest.mark.parametrize("is_in_order", [True, False])
def test_a_table_that_may_have_lost_its_dates_gets_a_note(audit_cells, is_in_order):
    weather = pd.DataFrame(np.random.default_rng(0).random((240, 2)), columns=["rain", "wind"]).assign(air=WALK)
    found = audit_cells(
        "import pandas as pd\nfrom sklearn import linear_model, model_selection\ndf = pd.read_csv('w.csv')",
        "A, B, a, b = model_selection.train_test_split(df[['air', 'wind']], df['rain'])",
        "linear_model.Ridge().fit(A, a).score(B, b)",
        files={
            "w.csv": (weather if is_in_order else weather.sample(frac=1, random_state=0)).to_csv(index=False).encode()
        },
    )
    assert (found.verdict, "resemble their neighbours" in str(found.notes)) == ("clean", is_in_order)


@pytest.mark.parametrize(
    ("filling", "data"),
    [("", "a database"), ("pd.read_csv('load.csv').to_sql('load', db, if_exists='replace')", "load.csv")],
)
def test_a_database_is_followed_unless_the_notebook_fills_it(audit_cells, tmp_path, filling, data):
    table = pd.DataFrame({"day": DAYS, "load": WALK})
    with contextlib.closing(sqlite3.connect(tmp_path / "grid.db")) as database:
        table.to_sql("load", database)
    found = audit_cells(
        "import sqlite3, pandas as pd\ndb = sqlite3.connect('grid.db')\n"
        "from sklearn.linear_model import Ridge\nfrom sklearn.model_selection import train_test_split",
        filling,
        "v = pd.read_sql('SELECT day, load FROM load', db).load.values",
        "A, B, a, b = train_test_split(v[:-1, None], v[1:])\nRidge().fit(A, a).score(B, b)",
        files={"grid.db": (tmp_path / "grid.db").read_bytes(), "load.csv": table.to_csv(index=False).encode()},
    )
    assert [leak.kind for leak in found.findings] == ["shuffled-split"]
    assert found.data == [f"{data}: a time series of 240 rows"]


def test_a_table_that_is_too_short_is_not_said_to_be_missing(audit_cells):
    found = audit_cells("import pandas as pd\npd.read_csv('short.csv')", files={"short.csv": b"a,b\n1,2\n"})
    assert "too few rows" in found.doubts[0]


@pytest.mark.parametrize(
    "load",
    [
        "path = '/content/load.csv'",
        "zipfile.ZipFile('/content/drive/My rows.zip').extractall('/content/rows')\n"
        "[path] = glob.glob('/content/rows/2024/*.csv')",
        "zipfile.ZipFile('my rows.zip').extractall(r'C:\\rows')\n[path] = os.listdir(r'C:\\rows\\2024')",
        "zipfile.ZipFile('my rows.zip').extractall()\n"
        "[path] = [f'{top}/{n}' for top, _, names in os.walk('/kaggle/input') for n in names if 'csv' in n]",
    ],
)
def test_a_table_is_found_in_a_zip_and_in_the_folders_of_other_machines(audit_cells, load):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("2024/load.csv", pd.Series(WALK, name="load").to_csv(index=False))
    found = audit_cells(
        "import glob, os, zipfile, pandas as pd\nfrom sklearn.linear_model import Ridge",
        f"{load}\nv = pd.read_csv(path).values\nv = v / v.mean()",
        "Ridge().fit(v[:199], v[1:200]).score(v[200:-1], v[201:])",
        files={"my rows.zip": packed.getvalue()},
    )
    assert outcome(found) == ["full-sample-statistic"]
