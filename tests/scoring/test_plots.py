"""Different ways to draw the same thing agree, and different things do not."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from grader.authoring.kinds.drawing import use
from grader.authoring.source import draw_off_screen
from grader.portable.checks.judging import apply_check
from grader.portable.marking.plots import same_plot

x = np.arange(6.0)
y, z = np.array([3, 1, 4, 1.5, 5, 9]), np.array([2, 7, 1, 8, 2.5, 8.5])
months = pd.date_range("2020", periods=6, freq="MS")
fine, coarse = np.linspace(-2, 2, 120), np.linspace(-2, 2, 45)


def disc(ticks, radius=1.0):
    return ticks, ticks, ticks[:, None] ** 2 + 2 * ticks**2 - radius**2


def dates(step):
    return pd.date_range("2020-01-02", periods=6, freq=step)


table = pd.DataFrame({"u": y, "v": z}, index=list("abcdef"))
rows = table.assign(x=x).reset_index().melt(["index", "x"], var_name="group")
PANELS = "plt.subplot(131).plot(y); plt.subplot(132).plot(z); plt.subplot(133); plt.imshow([y, z])"
MARKED = "plt.plot(x, y, 'k-o', x, z, 'k-s')"
GROUPED = "table.plot.bar()"
LEGEND = "plt.plot(x, y, label='train'); plt.plot(x, z, label='test'); plt.legend()"


@pytest.mark.parametrize(
    ("expected", "answer", "same"),
    [
        ("plt.scatter(x, y)", "plt.plot(x[::2], y[::2], 'o', x[1::2], y[1::2], 'x')", True),
        ("plt.scatter(x, y)", "plt.scatter(y, x)", False),
        ("plt.scatter(x, y)", "plt.scatter(x[1:], y[1:])", False),
        ("plt.plot(x, y)", "pd.Series(y, x).plot()", True),
        ("plt.plot(x, y)", "plt.plot(x[y.argsort()], np.sort(y))", False),
        ("plt.plot(fine, fine**2)", "plt.plot(coarse, coarse**2)", True),
        ("plt.plot(fine, fine**2)", "plt.plot(coarse, abs(coarse) * 2)", False),
        ("plt.hist(y, 4)", "h, e = np.histogram(y, 4); plt.bar(e[:-1] + 1, h)", True),
        ("plt.hist(y, 4)", "plt.hist(y, 5)", False),
        (GROUPED, "table.plot.bar(width=0.9)", True),
        (GROUPED, "table.plot.bar(stacked=True)", True),
        (GROUPED, "table[['v', 'u']].plot.bar()", True),
        (GROUPED, "table.plot.bar().legend(['v', 'u'])", False),
        (GROUPED, "table.set_axis(['v', 'u'], axis=1).plot.bar()", False),
        (GROUPED, "table[::-1].plot.bar()", False),
        ("table.u.plot.barh()", "table.u[::-1].plot.barh().invert_yaxis()", True),
        ("table.u.plot.barh()", "table.u[::-1].plot.barh()", False),
        ("plt.boxplot([y, z])", "table.plot.box(widths=0.8)", True),
        ("plt.boxplot([y, z])", "plt.boxplot([z, y])", False),
        ("plt.boxplot([y, z])", "plt.boxplot([y, z], whis=0.1)", False),
        (
            "plt.subplot(121).plot(y); plt.subplot(122).plot(z)",
            "plt.subplot(122).plot(z); plt.subplot(121).plot(y)",
            True,
        ),
        ("plt.hist(y, 4)", "plt.hist(y, 4, density=True)", False),
        ("plt.contour(*disc(fine), [0])", "plt.contourf(*disc(coarse), [-99, 0, 99]); plt.colorbar()", True),
        ("plt.contour(*disc(fine), [0])", "plt.contour(*disc(coarse, 1.1), [0])", False),
        ("plt.contour(*disc(fine), [0])", "plt.contourf(*disc(fine), 20); plt.contour(*disc(fine), [0])", True),
        ("plt.plot(x, y); plt.xlabel('x1')", "plt.plot(x, y); plt.xlabel('$X_1$')", True),
        ("plt.plot(x, y); plt.xlabel('x1')", "plt.plot(x, y); plt.xlabel('x2')", False),
        ("plt.imshow([y, z])", "plt.pcolormesh([y, z]); plt.colorbar()", True),
        ("plt.imshow([y, z])", "plt.imshow([z, y])", False),
        (LEGEND, "plt.plot(x, z, x, y); plt.legend(['Test', 'Train'])", True),
        (LEGEND, "plt.plot(x, z, x, y); plt.legend(['train', 'test'])", False),
        (LEGEND, LEGEND.replace("train", "Train"), True),
        ("plt.bar(list('abc'), [5, 3, 1])", "pd.Series([5, 3, 1], list('ABC')).plot.bar()", True),
        ("plt.bar(list('abc'), [5, 3, 1])", "plt.bar(list('cba'), [5, 3, 1])", False),
        ("plt.barh(list('abc'), [5, 3, 1])", "plt.barh(list('cba'), [5, 3, 1])", False),
        ("plt.bar([2019, 2020], [5, 3])", "pd.Series([5, 3], [2019, 2020]).plot.bar()", True),
        ("plt.bar([2019, 2020], [5, 3])", "pd.Series([5, 3], [2020, 2019]).plot.bar()", False),
        ("plt.bar([2019, 2020], [5, 3])", "pd.Series([5, 4], [2019, 2020]).plot.bar()", False),
        ("plt.bar(list('ab'), [5, 3])", "plt.bar([1, 2], [5, 3], tick_label=list('ab'))", True),
        ("plt.bar([1e6, 2e6], [5, 3])", "plt.bar([1, 2], [5, 3])", False),
        ("plt.plot(months, y)", "pd.Series(y, months).plot()", True),
        ("plt.plot(months + pd.offsets.MonthEnd(), y)", "pd.Series(y, months.to_period()).plot()", True),
        *(
            (f"plt.plot(dates('{step}'), y)", f"pd.Series(y, dates('{step}')).plot()", True)
            for step in ("h", "15min", "D", "2D", "B", "W", "QS", "YE")
        ),
        ("plt.scatter(dates('ME'), y)", "plt.plot(dates('ME').date, y, 'o')", True),
        ("plt.plot(months, y); plt.scatter(months, z)", "pd.Series(y, months).plot().scatter(months, z)", True),
        ("plt.plot(dates('D'), y)", "pd.Series(y, dates('YE')).plot()", False),
        (PANELS, f"{PANELS}; plt.colorbar()", True),
        (f"{MARKED}; plt.legend('ab')", f"{MARKED}; plt.legend('ba')", False),
        ("plt.plot(months, y)", "pd.Series(y, months.shift()).plot()", False),
        ("plt.semilogy(x, 0.01**x)", "plt.semilogy(x, np.maximum(0.01**x, 1e-5))", False),
        ("plt.semilogy(x, 1e-4**x)", "plt.semilogy(x, 1e-4**x + 2e-16)", True),
        ("plt.bar(list('abc'), [5, 3, 3])", "plt.bar(list('acb'), [5, 3, 3])", True),
        ("plt.semilogx(fine + 2, fine)", "plt.semilogx(coarse + 2, coarse)", True),
        ("plt.loglog(x, x**2)", "plt.loglog(x, x * x)", True),
        ("plt.plot(x, y)", "plt.subplot(121).plot(x, y); plt.subplot(122).plot(x, y)", False),
    ],
)
def test_two_plots(expected, answer, same):
    draw_off_screen()
    wanted, got = (use(exec, source, {**globals(), "pd": pd}) for source in (expected, answer))
    assert (apply_check(same_plot, got, wanted, ()) is None) == same
    assert not plt.get_fignums()


SCATTERED = "[plt.scatter(d.x, d.value, label=name) for name, d in rows.groupby('group')]; plt.legend()"


@pytest.mark.parametrize(
    ("other", "with_seaborn", "same"),
    [
        (SCATTERED, "sns.scatterplot(rows, x='x', y='value', hue='group')", True),
        (SCATTERED, "sns.scatterplot(rows, x='x', y='value', hue=list('uv' * 6))", False),
        (SCATTERED, "sns.scatterplot(rows, x='x', y='value', style='group')", True),
        ("table.set_index(x).plot()", "sns.lineplot(rows, x='x', y='value', hue='group')", True),
        ("table.set_index(x).plot()", "sns.lineplot(rows, x='x', y='value', hue=list('vvvvvvuuuuuu'))", False),
        (GROUPED, "sns.barplot(rows, x='index', y='value', hue='group', hue_order='v u'.split())", True),
        ("table.u.plot.bar()", "sns.barplot(table.u)", True),
        ("table.u.sort_values().plot.barh()", "sns.barplot(table.u.sort_values()[::-1], orient='h')", True),
        ("table.plot.box()", "sns.boxplot(rows, x='group', y='value')", True),
        ("table.plot.box()", "sns.boxplot(rows, x='group', y='x')", False),
    ],
)
def test_seaborn_against_other_libraries(other, with_seaborn, same):
    names = {**globals(), "sns": pytest.importorskip("seaborn")}
    draw_off_screen()
    unlabelled = "; plt.xlabel(''); plt.ylabel('')"
    first, second = (use(exec, source + unlabelled, names) for source in (other, with_seaborn))
    assert (apply_check(same_plot, first, second, ()) is None) == same
    assert (apply_check(same_plot, second, first, ()) is None) == same
