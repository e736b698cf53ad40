"""The databases, each by how it differs from standard SQL."""

from dataclasses import replace

from sqlglot.dialects.dialect import Dialects

from clearwood.errors import ClearwoodError, suggestion
from clearwood.exports.sql.dialect import SqlDialect, TextFunctions

_NOT_SQL = {"", "dax", "prql", "solr", "tableau"}
DIALECTS = sorted({dialect.value for dialect in Dialects} - _NOT_SQL)
_OTHER_NAMES = {
    "mariadb": "mysql",
    "mssql": "tsql",
    "postgresql": "postgres",
    "sqlite3": "sqlite",
    "sqlserver": "tsql",
}


def _blank_or_number(strict: str) -> str:
    """One blank cell makes a column of numbers text when it is imported. ``strict`` reads text that
    is no number: it gives NULL for a blank, and otherwise an error.
    """
    return f"NULLIF(COALESCE(TRY_CAST({{0}} AS DOUBLE), {strict}), CAST('NaN' AS DOUBLE))"


_TIME = "CAST(NULLIF(TRIM(CAST({0} AS TEXT)), '') AS TIME)"


def _spark_clock_part(group: int) -> str:
    """The hours, minutes or seconds in the text of a time, since most versions have no TIME."""
    found = f"REGEXP_EXTRACT(CAST({{0}} AS STRING), '([0-9]+):([0-9]+):?([0-9.]*)', {group})"
    return f"TRY_CAST({found} AS DOUBLE)"


_DUCKDB = SqlDialect(
    "duckdb",
    number=_blank_or_number("CAST(NULLIF(TRIM(CAST({0} AS TEXT)), '') AS DOUBLE)"),
    may_be_word="TRY_CAST({0} AS DOUBLE) IS NULL",
    seconds="EPOCH({0})",
    time_of_day=f"EPOCH({_TIME})",
    exact_text='CAST({0} AS TEXT) COLLATE "C"',
    trim=r"TRIM({0}, E' \t\r\n')",
    free_text=TextFunctions(
        read="COALESCE(CAST({0} AS TEXT), '') COLLATE \"C\"",
        matches="REGEXP_MATCHES({0}, {1})",
        substitute="REGEXP_REPLACE({0}, {1}, {2}, 'g')",
        translate="TRANSLATE({0}, {1}, {2})",
        pack="[{0}]",
        unpack="{0}[{2}]",
    ),
)
_POSTGRES = SqlDialect(
    "postgres",
    number="NULLIF(CAST({0} AS DOUBLE PRECISION), 'NaN')",
    may_be_word="PG_TYPEOF({0}) IN ('text', 'varchar', 'bpchar')",
    seconds="CAST(EXTRACT(EPOCH FROM {0}) AS DOUBLE PRECISION)",
    time_of_day=f"CAST(EXTRACT(EPOCH FROM {_TIME}) AS DOUBLE PRECISION)",
    exact_text='CAST({0} AS TEXT) COLLATE "C"',
    trim=r"BTRIM({0}, E' \t\r\n')",
    free_text=TextFunctions(
        read="COALESCE(CAST({0} AS TEXT), '') COLLATE \"C\"",
        matches="{0} ~ ({1})",
        substitute="REGEXP_REPLACE({0}, {1}, {2}, 'g')",
        braced=False,
        translate="TRANSLATE({0}, {1}, {2})",
        pack="ARRAY[{0}]",
        unpack="{0}[{2}]",
    ),
    kept_apart="materialized",
)
_SQLITE = SqlDialect(
    "sqlite",
    # An imported CSV file is all text, and a bare cast makes 0 of a missing value.
    number="CASE WHEN CAST({0} AS NUMERIC) = {0} THEN CAST({0} AS REAL) END",
    # SQLite's own functions round to milliseconds, so the fraction is read apart from the rest.
    seconds=(
        "(STRFTIME('%s', SUBSTR({0}, 1, 19) || LTRIM(SUBSTR({0}, 20), '.0123456789')) * 1e6"
        " + CASE WHEN SUBSTR({0}, 20, 1) = '.' THEN ROUND(SUBSTR({0}, 20) * 1e6) ELSE 0 END) / 1e6"
    ),
    # They read neither 9:05 nor 2:30 PM, but arithmetic reads the number that text starts with.
    time_of_day=(
        "CASE WHEN INSTR({0}, ':') > 0 THEN 60 * SUBSTR({0}, INSTR({0}, ':') + 1, 2) + 3600 *"
        " CASE WHEN {0} LIKE '%M' THEN {0} % 12 + 12 * ({0} LIKE '%PM') ELSE {0} % 24 END"
        " + CASE WHEN {0} LIKE '%:%:%' THEN SUBSTR({0}, INSTR({0}, ':') + 4) ELSE 0 END END"
    ),
    exact_text="CAST({0} AS TEXT) COLLATE BINARY",
    trim="TRIM({0}, CHAR(9, 10, 13, 32))",
    # A query cannot raise an error of its own, but the error for a bad JSON path quotes the path.
    or_error=(
        "COALESCE({1}, CASE WHEN {0} GLOB '*[1-9]*'"
        " THEN JSON_EXTRACT('[]', 'Cannot read ' || {0} || ' in ' || {2}) END)"
    ),
    free_text=TextFunctions(
        # Its functions stop at a NUL, which only JSON can spell and so turn into a space.
        read=(
            "CASE WHEN INSTR({0}, CHAR(0)) THEN JSON_EXTRACT(REPLACE(REPLACE(JSON_QUOTE("
            r"CAST({0} AS TEXT)), '\\', '\u005c'), '\u0000', ' '), '$')"
            " ELSE COALESCE(CAST({0} AS TEXT), '') END COLLATE BINARY"
        ),
        contains="INSTR({0}, {1}) > 0",
        matches="{0} GLOB ('*' || {1} || '*')",
        pack="'[' || {0} || ']'",
        packed="QUOTE({0})",  # JSON_ARRAY would keep only 15 digits
        separator=" || ',' || ",
        unpack="JSON_EXTRACT({0}, '$[{1}]')",
    ),
    greatest_call="MAX({0})",
    kept_apart="materialized",
)
_MYSQL = SqlDialect(
    "mysql",
    # A bare cast makes 0 of any text that is no number.
    number=(
        "CASE WHEN CAST({0} AS CHAR) REGEXP '^ *[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?"
        " *$' THEN {0} + 0e0 END"
    ),
    double_cast="({0} + 0e0)",  # a cast to DOUBLE came only with MySQL 8.0.17
    # A query cannot raise an error of its own, but the error for an overflow names the column.
    or_error=(
        "COALESCE({1}, CASE WHEN CAST({0} AS CHAR) REGEXP '[1-9]'"
        " THEN EXP(1000 + LENGTH({0})) /* unreadable text is an error */ END)"
    ),
    hex_text="_utf8mb4 X'{0}'",
    # The usual collations ignore letter case, accents and trailing spaces.
    exact_text="CAST(CONVERT({0} USING utf8mb4) AS BINARY)",
    seconds="TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {0}) / 1e6",
    time_of_day=(
        "CASE WHEN CAST({0} AS CHAR) LIKE '%:%' THEN"
        " MOD(TIME_TO_SEC(REGEXP_SUBSTR(CAST({0} AS CHAR), '[0-9:.]+')),"
        " IF(UPPER(CAST({0} AS CHAR)) LIKE '%M%', 43200, 86400))"
        " + 43200e0 * (UPPER(CAST({0} AS CHAR)) LIKE '%PM%') END"
    ),
    free_text=TextFunctions(
        read="COALESCE(CONVERT({0} USING utf8mb4), '') COLLATE utf8mb4_bin",
        join="CONCAT({0}, {1})",
        length="CHAR_LENGTH({0})",
        contains="INSTR(CAST({0} AS BINARY), {1}) > 0",
        matches="{0} REGEXP {1}",
        substitute="REGEXP_REPLACE({0}, {1}, {2})",
        # MariaDB names a group with a backslash, and MySQL with a dollar sign.
        between=(
            "CONCAT('{0}', IF(REGEXP_REPLACE('a', '(a)', '$1') = 'a', '$', _utf8mb4 X'5c'), '1{1}')"
        ),
        row="/*!80019 ROW */({0})",  # which MySQL needs and MariaDB skips
        pack="JSON_ARRAY({0})",
        unpack="JSON_EXTRACT({0}, '$[{1}]')",
    ),
    illegal=r"\s\Z|[^\x00-\uffff]",
    longest_name=64,
    kept_apart="limit",
)
_SPARK = SqlDialect(
    "spark",
    number=_blank_or_number(  # outside ANSI mode, a cast makes NULL of any text
        "IF(TRIM(CAST({0} AS STRING)) <> '', RAISE_ERROR('Not a number: ' || {0}), NULL)"
    ),
    may_be_word="TRY_CAST({0} AS DOUBLE) IS NULL",
    # A cast would read a date that has no time zone in the session's.
    seconds=(
        "UNIX_MICROS(CASE WHEN TYPEOF({0}) = 'timestamp' OR CAST({0} AS STRING) RLIKE ':.*[Z+-]'"
        " THEN CAST({0} AS TIMESTAMP) ELSE CAST(CAST(CAST(NULLIF(TRIM(CAST({0} AS STRING)), '')"
        " AS TIMESTAMP_NTZ) AS STRING) || 'Z' AS TIMESTAMP) END) / 1e6"
    ),
    time_of_day=(
        f"3600 * ({_spark_clock_part(1)} % IF(UPPER(CAST({{0}} AS STRING)) LIKE '%M%', 12, 24))"
        " + IF(UPPER(CAST({0} AS STRING)) LIKE '%PM%', 43200, 0)"
        f" + 60 * {_spark_clock_part(2)} + COALESCE({_spark_clock_part(3)}, 0)"
    ),
    # Bytes have no collation, and COLLATE came only with Spark 4.
    exact_text="CAST(CAST(CAST({0} AS STRING) AS BINARY) AS STRING)",
    expands_variables=True,
)
_TSQL = SqlDialect(
    "tsql",
    # A bare cast makes 0, or 1 January 1900, of blank text.
    number="CASE WHEN CAST({0} AS NVARCHAR(4000)) <> '' THEN CAST({0} AS FLOAT) END",
    exact_text="CAST({0} AS NVARCHAR(4000)) COLLATE Latin1_General_100_BIN2",
    text_type="NVARCHAR(4000)",
    trim="LTRIM({0})",  # TRIM came only with SQL Server 2017, and trailing spaces do not count
    ignores_padding=True,
    timestamp="CASE WHEN CAST({0} AS NVARCHAR(4000)) <> '' THEN CAST({0} AS DATETIMEOFFSET) END",
    timestamp_literal="CAST({0} AS DATETIMEOFFSET)",
    time_of_day=(
        "DATEDIFF_BIG(MICROSECOND, CAST('00:00' AS TIME),"
        " CAST(NULLIF(CAST({0} AS NVARCHAR(4000)), '') AS TIME)) / 1e6"
    ),
    truths=("CAST(0 AS BIT)", "CAST(1 AS BIT)"),
    unicode_prefix="N",
    joins_lines=True,
    # GREATEST came only with SQL Server 2022.
    greatest_call="(SELECT MAX(greatest) FROM (VALUES ({0})) AS candidates (greatest))",
    greatest_separator="), (",
    longest_name=128,
    deepest_case=10,
)
_ORACLE = SqlDialect(
    "oracle",
    number="NANVL(CAST({0} AS BINARY_DOUBLE), NULL)",
    # A cast keeps a CHAR's padding. Bytes have no collation, and most databases refuse COLLATE.
    exact_text="UTL_RAW.CAST_TO_VARCHAR2(UTL_RAW.CAST_TO_RAW(RTRIM(CAST({0} AS VARCHAR2(4000)))))",
    text_type="VARCHAR2(4000)",
    ignores_padding=True,
    empty_is_null=True,
    double_cast="CAST({0} AS BINARY_DOUBLE)",  # its DOUBLE PRECISION is decimal
    timestamp_literal="TIMESTAMP {0}",  # a cast of text would follow the session's date format
    truths=("0", "1"),
    upper_case=r"[^\W\d_][\w$#]*",
    illegal='"',
    longest_name=128,
    names_in_bytes=True,
    distinct_outputs=True,
    table_alias="t",
    most_columns=1_000,
)
_BIGQUERY = SqlDialect(
    "bigquery",
    number="IF(IS_NAN(CAST({0} AS FLOAT64)), NULL, CAST({0} AS FLOAT64))",
    exact_text="COLLATE(CAST({0} AS STRING), '')",
    seconds="UNIX_MICROS(CAST({0} AS TIMESTAMP)) / 1e6",
    time_of_day="TIME_DIFF(CAST({0} AS TIME), TIME '00:00:00', MICROSECOND) / 1e6",
    illegal=(
        r"""[!"$()*,./;?@\[\\\]^`{}~]"""
        "|(?i:^(_TABLE_|_FILE_|_PARTITION|_ROW_TIMESTAMP|__ROOT__|_COLIDENTIFIER))"
    ),
    longest_name=300,
    longest_statement=2**20,
    distinct_outputs=True,
)
_SNOWFLAKE = SqlDialect(
    "snowflake",
    number="NULLIF(CAST({0} AS DOUBLE), CAST('NaN' AS DOUBLE))",  # here NaN equals itself
    exact_text="COLLATE(CAST({0} AS VARCHAR), 'utf8')",
    timestamp="CAST({0} AS TIMESTAMP_NTZ)",
    time_of_day="DATEDIFF(MICROSECOND, CAST('00:00:00' AS TIME), CAST({0} AS TIME)) / 1e6",
    upper_case="[A-Za-z_][A-Za-z0-9_$]*",
    longest_name=255,
    distinct_outputs=True,
)
_TERADATA = SqlDialect(
    "teradata",
    number="CASE WHEN CAST({0} AS VARCHAR(100)) <> '' THEN CAST({0} AS FLOAT) END",  # not 0
    # It has no TEXT, and by default it ignores letter case.
    exact_text="(CAST({0} AS VARCHAR(4000)) (CASESPECIFIC))",
    text_type="VARCHAR(4000)",
    ignores_padding=True,
    float_digits=15,
    timestamp_literal="TIMESTAMP {0}",
    truths=("0", "1"),
    longest_name=128,
    distinct_outputs=True,
    longest_statement=2**20,
)
_REDSHIFT = SqlDialect(
    "redshift",
    exact_text="COLLATE(RTRIM(CAST({0} AS VARCHAR(MAX))), 'case_sensitive')",
    ignores_padding=True,
    longest_name=127,
    names_in_bytes=True,
    distinct_outputs=True,
)
_EXASOL = SqlDialect(
    "exasol",
    exact_text="RTRIM(CAST({0} AS VARCHAR(4000)))",
    ignores_padding=True,
    empty_is_null=True,
    upper_case="[A-Za-z][A-Za-z0-9_]*",
    longest_name=128,
    distinct_outputs=True,
)
_HIVE = SqlDialect("hive", expands_variables=True, illegal="[.:]", distinct_outputs=True)
# Their plain timestamps hold whole seconds or milliseconds, and ClickHouse's begin in 1970.
_CLICKHOUSE = SqlDialect("clickhouse", timestamp="CAST({0} AS Nullable(DateTime64(6, 'UTC')))")
_TRINO = SqlDialect("trino", timestamp="CAST({0} AS TIMESTAMP(6))")
_KNOWN = {
    dialect.name: dialect
    for dialect in (
        *(_DUCKDB, _POSTGRES, _SQLITE, _MYSQL, _SPARK, _TSQL, _ORACLE, _BIGQUERY, _SNOWFLAKE),
        *(_TERADATA, _REDSHIFT, _EXASOL, _HIVE, _CLICKHOUSE, _TRINO),
        SqlDialect("spark2", expands_variables=True),
        replace(_TRINO, name="athena"),
        replace(_TRINO, name="dune"),
        replace(_SPARK, name="databricks"),
        replace(_TSQL, name="fabric"),
    )
}


def dialect_named(given: str) -> SqlDialect:
    name = _OTHER_NAMES.get(str(given).lower(), str(given).lower())
    if name not in DIALECTS:
        raise ClearwoodError(f"There is no SQL dialect {given!r}. {suggestion(given, DIALECTS)}")
    return replace(_KNOWN.get(name, SqlDialect(name)))  # a copy, for this thread alone
