"""The cost of each kind of edit. The search tries the cheapest first, and has runs for only some of them.

A cost says how unusual the slip is that the edit would mend:

    below 1   nearly certain once the code has this form, such as a result that is printed and not returned
    1 to 2    an everyday slip, such as a wrong sign
    2 to 3    a rarer slip, or one of so many like edits that trying them all is slow
    3 to 4    a long shot, which only a short answer has the runs for

The values are not probabilities, and only put the edits in order. They were tuned on
`benchmarks/repair/development.txt`, so run `benchmarks/repair/accuracy.py` after changing one. A new edit takes the
cost of one whose slip is as common.

The comments show what the student wrote -> what is tried. Two long lists keep their costs beside their entries: the
pairs of operators in `expressions.py`, and the missing steps in `omissions.py`. A variable is *unread* if the code
never uses it, which is a strong sign that it was meant to stand somewhere.
"""

# Statements
PRINTED_NOT_RETURNED = 0.3  # a last line `print(x)` or `x` -> `return x`
NOTHING_RETURNED = 0.5  # `return x` is added, for each variable
RESULT_DISCARDED = 0.6  # `x.dropna()` -> `x = x.dropna()`
STORED_UNDER_UNREAD_NAME = 1.4  # `totl = ...` -> `total = ...`
SET_FOR_ADDED = 1.0  # `total = x` -> `total += x`
SET_FOR_OTHER_UPDATE = 2.2  # `total = x` -> `total -= x` or `total *= x`
UPDATED_FOR_SET = 1.8  # `total += x` -> `total = x`
BREAK_OR_CONTINUE = 1.6  # each for the other
EXTRA_STATEMENT = 1.8  # it is removed
EXTRA_ASSIGNMENT = 2.4  # dearer, since later lines usually need its variable
EXTRA_BRANCH = 2.2  # `if c:` -> `if False:`
EXTRA_GUARD = 2.4  # `if c:` -> `if True:`
RETURN_INSIDE_BLOCK = 0.8  # it is moved out, as from a loop that it ends in the first turn
STATEMENT_INSIDE_BLOCK = 1.6  # a block's last statement is moved out
STATEMENT_BELOW_BLOCK = 1.8  # it is moved into the block above
RETURN_BELOW_BLOCK = 2.8  # dearer, since a `return` mostly does belong there
STATEMENTS_SWAPPED = 2.6

# Conditions
NEGATION_MISSING = 1.5  # `if c:` -> `if not c:`
BRANCHES_SWAPPED = 1.5  # `a if c else b` -> `b if c else a`
EXTRA_CONDITION = 2.2  # `a and b` -> `a` or `b`
EXTRA_COMPARISON = 2.8  # `a > b` -> `a`

# Arithmetic
CARET_FOR_POWER = 0.3  # `a ^ b` -> `a ** b`
EXTRA_NEGATION = 1.0  # `-a` or `not a` -> `a`
RECIPROCAL_FOR_INVERSE = 1.0  # `1 / A` or `A ** -1` -> `np.linalg.inv(A)`
CHAIN_OF_WRONG_PRODUCTS = 1.5  # `A * B * C` -> `A @ B @ C`, and the reverse
EXTRA_RIGHT_OPERAND = 1.6  # `a - b` -> `a`
EXTRA_LEFT_OPERAND = 1.7  # `a + b` -> `b`
EXTRA_LEADING_OPERAND = 2.6  # `a / b` -> `b`: dearer, since here the right side seldom makes sense alone
OPERANDS_SWAPPED = 1.7  # `a - b` -> `b - a`
PRODUCT_FOR_OUTER = 2.0  # `a * b` -> `np.outer(a, b)`
PRODUCT_FOR_SUM_OF_LOGS = 2.8  # `a * b` -> `a + np.log(b)`

# Brackets
BRACKETS_MOVED = 1.3  # `a + b * c` -> `(a + b) * c`
OPERAND_MOVED = 2.3  # `a + b * c` -> `b * (a + c)`
OPERAND_OUTSIDE_CALL = 1.7  # `f(a) + b` -> `f(a + b)`
OPERAND_INSIDE_CALL = 1.9  # `f(a + b)` -> `f(a) + b`
OPERAND_OUTSIDE_METHOD = 2.2  # `a - b.sum()` -> `(a - b).sum()`
MINUS_TOO_NARROW = 1.8  # `-a + b` -> `-(a + b)`
MINUS_TOO_WIDE = 2.0  # `-(a + b)` -> `-a + b`

# Constants
TRUE_OR_FALSE = 1.0  # each for the other
ONE_TOO_MANY = 1.1
ONE_TOO_FEW = 1.2
NUMBER_NEGATED = 1.3
NUMBER_DOUBLED = 1.7
NUMBER_HALVED = 1.9
DECIMAL_POINT_MOVED = 3.0
USUAL_NUMBERS = {0: 2.2, 1: 1.8, 2: 1.9, -1: 2.2}  # each is tried in the place of any number
A_HALF = 1.9  # 0.5 is tried too, where a fraction could stand
NUMBER_FROM_VOCABULARY = 2.4  # one from elsewhere in the code, or from the prompt
START_OF_A_MAXIMUM = 2.2  # `best = 0` -> `best = -np.inf`
ZERO_FOR_NAN = 2.4  # where there is nothing to measure
OTHER_OPTION = 1.0  # `"left"` -> `"right"`
MISSPELT_WORD = 1.4
WORD_FROM_VOCABULARY = 2.0
OTHER_COLUMN_READ = 1.7
OTHER_COLUMN_WRITTEN = 3.2  # an edit to the name of a new column only loses that column
EINSUM_LETTERS_SWAPPED = 1.4  # `"ij,jk->ik"` -> `"ji,jk->ik"`
EINSUM_LETTER = 2.0  # one is replaced by another

# Names that have no value
IMPORT_MISSING = 0.3
MISSPELT_NAME = 0.5
MODULE_MISSING = 0.8  # `sqrt` -> `np.sqrt`

# A variable in the place of something else
CONSTANT_FOR_UNREAD = 1.0
CONSTANT_FOR_VARIABLE = 2.3
CONSTANT_FOR_LENGTH = 3.2  # `3` -> `len(x)`
FORMULA_FOR_UNREAD = 1.5  # the variable has the formula's shape
FORMULA_FOR_VARIABLE = 2.6
RELATED_VARIABLE = 1.4  # of the same kind, and with the same shape or a like name
SIMILAR_VARIABLE = 2.0  # of the same kind
UNLIKE_VARIABLE = 3.3
IF_UNREAD = -1.0  # added to each of these three
COUNT_FOR_LENGTH = 2.0  # `n` -> `len(x)`
IF_LENGTH_OF_PARAMETER = 0.6  # added to that: a wrong count more often belongs to an array that the code made

# Functions and attributes. The names that are taken for one another are in `library.py`.
CALL_MISSING = 1.0  # `x.mean` -> `x.mean()`
EXTRA_TRANSPOSE = 1.1
CONFUSED_FUNCTION = 1.1  # `std` -> `var`
RARER_FUNCTION = 1.2  # `median` -> `mean`
RARER_FOR_EVERYDAY_FUNCTION = 2.3  # `mean` -> `median`: an everyday function is usually meant when it is written
IF_IMPORTED_TOO = 0.1  # added to these three, so that the bare name is tried first
IF_FROM_NUMPY = 0.4  # likewise, and more, since NumPy may have no such function
ONES_FOR_IDENTITY = 1.2  # `np.ones((n, n))` -> `np.eye(n)`
CALL_REWRITTEN = 1.6  # `np.dot(a, b)` -> `a * b`
EACH_LATER_REWRITING = 0.4  # a function's likeliest rewriting is listed first
ARGSORT_FOR_ARGMAX = 1.8
OTHER_OWN_FUNCTION = 2.0  # one of the student's, with as many parameters
OTHER_COLUMN_ATTRIBUTE = 2.0  # `prices.open` -> `prices.close`
EXTRA_CALL = 1.3  # `f(x)` -> `x`
EXTRA_RESHAPING_CALL = 2.4  # dearer, since later code usually relies on the shape
EXTRA_ATTRIBUTE = 2.6  # `x.values` -> `x`

# Arguments, and the items of a tuple or a list
ITEMS_SWAPPED = 1.4
KEYWORD_VALUES_SWAPPED = 2.2  # dearer, since their names guard against it
IF_UNLIKE_KINDS = 0.8  # added to a swap: a number is seldom taken for an array
EACH_FURTHER_ITEM = 0.2  # added to a swap for each item beyond two, since there are more pairs to try
EXTRA_ARGUMENT = 1.7
EXTRA_ITEM = 2.2
IF_SEEMS_REQUIRED = 1.2  # added to a removal, unless it is of a keyword or a constant
NAMESAKE_NOT_PASSED = 0.6  # `SVC()` -> `SVC(C=C)`
UNREAD_NOT_PASSED = 1.2  # as the value of an option, or to one of the student's own functions
EACH_LATER_OPTION = 0.3  # added to that, since a function's important options come first
USUAL_SETTING_MISSING = 1.3  # `x.sum()` -> `x.sum(axis=0)`
OPTION_FROM_PROMPT = 1.8  # the prompt names the option
SWITCH_MISSING = 2.0  # an option that is true or false gets the value that is not its default
VARIABLE_NOT_PASSED = 2.4
DTYPE_MISSING = 2.5  # it seldom changes the values
NUMBER_NOT_PASSED = 2.6  # `prices.head()` -> `prices.head(10)`

# Indexing
OTHER_SLICE = 1.7  # `x[:n]` -> `x[n:]`
ROWS_FOR_COLUMNS = 1.8  # `X[i]` -> `X[:, i]`
EXTRA_INDEX = 2.0  # `x[i]` -> `x`
WHOLE_SLICE = 3.0  # `x[:]` -> `x[1:]`: dearer, since a bare `:` only passes over an axis

# Missing steps
RANGE_OFF_BY_ONE = 1.4
SORTING_MISSING = 1.8  # `table` -> `table.sort_values("date")`
EACH_LATER_COLUMN = 0.25  # a table is usually sorted by one of its first columns
OWN_FUNCTION_MISSING = 2.2  # `x` -> `centre(x)`
REPEATED_FUNCTION_MISSING = 2.4  # the code applies it to another value of this kind

# These are added to a missing step, for where it would go.
AROUND_ONLY_READ = 0.5  # the same step where the variable is made mends it too, and that line is the slip
AROUND_CONSTANT = 0.6  # an edit of the constant itself mostly does the same
AROUND_INNER_PART = 0.4  # steps mostly go missing around a whole term, or around an input
BEFORE_ATTRIBUTE_OR_INDEX = 0.4  # they mostly go missing around the result of that
AROUND_WHOLE_NUMBER = 1.0  # for a step of arithmetic: whole numbers are mostly counts and positions
SCALING_A_FACTOR = 0.6  # scaling the whole product does the same
WITH_READ_VARIABLE = 1.8  # a variable that is left out of a formula is mostly unread

# Missing steps that bring in a variable `v`, where the shapes allow it
COUNT_FOR_SHARE = 0.3  # `count` -> `count / len(v)`
NUMBER_FOR_DIAGONAL = 0.6  # `c` -> `c * np.eye(len(v))`
SQUARE_MATRIX_MISSING = 0.7  # `x` -> `x @ v` or `v @ x`
POSITION_FOR_ENTRY = 1.0  # `i` -> `v[i]`
ROWS_NOT_SELECTED = 1.0  # `x` -> `x[v]`
RIGHT_PRODUCT_MISSING = 1.4  # `x` -> `x @ v`
LEFT_PRODUCT_MISSING = 1.5  # `x` -> `v @ x`
COLUMNS_NOT_SELECTED = 1.6  # `x` -> `x[:, v]`
ROWS_NOT_WEIGHTED = 1.8  # `x` -> `v[:, None] * x`
NOT_CUT_TO_LENGTH = 1.8  # `x` -> `x[..., :v]`
