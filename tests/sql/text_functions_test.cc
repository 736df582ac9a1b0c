#include "tests/sql/expression_cases.h"
#include "tests/support/catch.h"

// Unless a test says otherwise, its values are those of Flink 2.2.0, and its errors are errors there too.
namespace millrace::sql {
namespace {

TEST_CASE("Joining and padding text") {
  CheckExpressions(R"sql(
    CONCAT('a', CAST(NULL AS STRING)) => NULL
    CONCAT('a', 1) => refused: cannot apply 'CONCAT' to (CHAR(1), INT)
    CONCAT_WS(',', 'a', CAST(NULL AS STRING), '', 'b') => a,,b
    CONCAT_WS(CAST(NULL AS STRING), 'a', 'b') => NULL
    CONCAT_WS(',', CAST(NULL AS STRING)) =>  :: STRING
    CONCAT_WS(',') =>  :: STRING
    REPEAT('ab', 0) =>  :: STRING
    REPEAT('ab', -1) =>  :: STRING
    REPEAT('', 2000000000) =>  :: STRING
    LPAD('hi', 7, 'äb') => äbäbähi
    LPAD('hi', 1, '?') => h
    LPAD('hi', 0, '?') =>  :: STRING
    LPAD('hi', -1, '?') => NULL
    LPAD('hi', 4, '') => NULL
    LPAD('hi', 1, '') => NULL
    RPAD('hi', 7, 'äb') => hiäbäbä
    RPAD('', 2, 'xyz') => xy
    ELT(2, 'a', 'b') => b
    ELT(0, 'a', 'b') => NULL
    ELT(3, 'a', 'b') => NULL
    ELT(1, 'a', CAST(NULL AS STRING)) => a
    ELT(2, 'a', CAST(NULL AS STRING)) => NULL
    ELT(CAST(NULL AS INT), 'a') => NULL
    ELT(1, 'a', 'bcd') => a
    ELT(2, x'61', x'62') => b
    ELT(1, 1, 2) => refused: cannot apply 'ELT' to (INT, INT, INT)
  )sql");
}

TEST_CASE("Case and classes of letters") {
  CheckExpressions(R"sql(
    UPPER('straße ǆ ﬁ ŉ ΐ ᾳ') => STRASSE Ǆ FI ʼN Ϊ́ ΑΙ
    LOWER('İI ΟΔΟΣ ΑΣΑ Σ') => i̇i οδος ασα σ
    INITCAP('hello wORLD-wide_web 1st o''neil') => Hello World-Wide_Web 1st O'Neil
    INITCAP('') =>  :: STRING
    INITCAP('你好abc') => 你好Abc
    IS_DIGIT('123') => TRUE
    IS_DIGIT('-1') => FALSE
    IS_DIGIT('') => FALSE
    IS_DIGIT('١٢') => TRUE
    IS_DIGIT(CAST(NULL AS STRING)) => FALSE
    IS_DIGIT(-12) => TRUE
    IS_DIGIT(1.5) => FALSE
    IS_ALPHA('abé你') => TRUE
    IS_ALPHA('a b') => FALSE
    IS_ALPHA('') => FALSE
    IS_ALPHA(12) => FALSE
    IS_ALPHA(CAST(NULL AS STRING)) => FALSE
    IS_DECIMAL('-1.5e3') => TRUE
    IS_DECIMAL(' +1. ') => TRUE
    IS_DECIMAL('.5d') => TRUE
    IS_DECIMAL('NaN') => TRUE
    IS_DECIMAL('nan') => FALSE
    IS_DECIMAL('-Infinity') => TRUE
    IS_DECIMAL('1e999') => TRUE
    IS_DECIMAL('1,5') => FALSE
    IS_DECIMAL('') => FALSE
    IS_DECIMAL(15) => TRUE
    IS_DECIMAL(CAST(NULL AS STRING)) => FALSE
  )sql");
}

TEST_CASE("Parts of text") {
  CheckExpressions(R"sql(
    CHAR_LENGTH('a😀') => 2
    SUBSTRING('abcdef', 0, 2) => ab
    SUBSTRING('abcdef', -2, 5) => ef
    SUBSTRING('abcdef', -7, 3) =>  :: STRING
    SUBSTRING('abcdef', -6) => abcdef
    SUBSTRING('abcdef', 7) =>  :: STRING
    SUBSTRING('abcdef', 2, -1) => NULL
    SUBSTRING('', 2, -1) => NULL
    SUBSTRING('a😀b', 2, 1) => 😀
    LEFT('a😀b', 2) => a😀
    LEFT('abc', 0) =>  :: STRING
    LEFT('abc', -1) =>  :: STRING
    LEFT('abc', 9) => abc
    RIGHT('a😀b', 2) => 😀b
    RIGHT('abc', -1) =>  :: STRING
    RIGHT('abc', 9) => abc
    REVERSE('a😀é') => é😀a
    OVERLAY('abcdef' PLACING 'XY' FROM 2) => aXYdef
    OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 4) => aXYf
    OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 3) => aXYef
    OVERLAY('abcdef' PLACING 'XY' FROM 4) => abcXYf
    OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR 0) => aXY
    OVERLAY('abcdef' PLACING 'XY' FROM 2 FOR -1) => aXY
    OVERLAY('abcdef' PLACING '' FROM 2) => a
    OVERLAY('abcdef' PLACING 'XY' FROM 6) => abcdeXY
    OVERLAY('abcdef' PLACING 'XY' FROM 7) => abcdef
    OVERLAY('abcdef' PLACING 'XY' FROM 0) => abcdef
    OVERLAY('aébcd' PLACING 'X' FROM 2) => aXbcd
    TRIM(BOTH 'ab' FROM 'abxba') => x
    TRIM(BOTH '' FROM ' a ') =>  a  :: STRING
    TRIM(TRAILING FROM ' a ') =>  a :: STRING
    URL_ENCODE(TRIM(U&'\0009a ')) => %09a
    URL_ENCODE(LTRIM(U&' \0009a ')) => %09a+
    LTRIM('ééxé', 'é') => xé
    LTRIM(' a', '') =>  a :: STRING
    RTRIM(' a  ') =>  a :: STRING
    RTRIM('xabba', 'ab') => x
    RTRIM('aaa', 'a') =>  :: STRING
    BTRIM('  a ') => a
    BTRIM('😀a😀', '😀') => a
    BTRIM('a', CAST(NULL AS STRING)) => NULL
    SPLIT('a,,b,', ',') => [a, , b, ]
    SPLIT(',a', ',') => [, a]
    SPLIT('', ',') => []
    CARDINALITY(SPLIT('', ',')) => 0
    CARDINALITY(SPLIT('', '')) => 0
    SPLIT('aéb', '') => [a, é, b]
    SPLIT('a:::b', '::') => [a, :b]
    SPLIT('a.b', '.') => [a, b]
    SPLIT('a', CAST(NULL AS STRING)) => NULL
    SPLIT_INDEX('a,b,', ',', 2) =>  :: STRING
    SPLIT_INDEX('a,b', ',', 2) => NULL
    SPLIT_INDEX('one,two,three,four,five,six,seven,eight', ',', 3) => four
    SPLIT_INDEX('one,two,three,four,five,six,seven,eight', ',', 7) => eight
    SPLIT_INDEX('one,two,three,four,five,six,seven,eight', ',', 8) => NULL
    SPLIT_INDEX('a,a part that is longer than two runs of bytes,c', ',', 1) => a part that is longer than two runs of bytes
    SPLIT_INDEX('a,b', ',', -1) => NULL
    SPLIT_INDEX('', ',', 0) => NULL
    SPLIT_INDEX('a  b', '', 2) => b
    SPLIT_INDEX('a,b', 44, 1) => b
    SPLIT_INDEX('a,b', 300, 0) => NULL
    SPLIT_INDEX('aéb', 233, 1) => b
    STR_TO_MAP('a=1,b=2=3,c,=4,d=') => {=4, a=1, b=2=3, c=NULL, d=}
    STR_TO_MAP('a=1,a=2') => {a=2}
    STR_TO_MAP('') => {}
    STR_TO_MAP('a=1,,') => {a=1}
    STR_TO_MAP(',a=1') => {=NULL, a=1}
    STR_TO_MAP(',') => {}
    STR_TO_MAP('zeta=1,beta=2,alpha=3,k10=4,k2=5') => {zeta=1, k10=4, beta=2, alpha=3, k2=5}
    STR_TO_MAP('a:1; b:2', ';\s*', ':') => {a=1, b=2}
    STR_TO_MAP('a:1|b:2', '|', ':') => {=, a=NULL, 1=NULL, b=NULL, 2=NULL, |=NULL}
    STR_TO_MAP('ab,cd', ',', '') => {a=b, c=d}
    STR_TO_MAP('a=1', '(', '=') => refused: missing )
  )sql");
}

TEST_CASE("Searching and replacing text") {
  CheckExpressions(R"sql(
    POSITION('' IN 'abc') => 1
    POSITION('' IN '') => 1
    POSITION('b' IN '😀b') => 2
    POSITION('b' IN 'abcb' FROM 3) => 4
    LOCATE('b', 'abcb', 3) => 4
    LOCATE('b', 'abcb', 0) => 2
    LOCATE('b', 'abcb', -5) => 2
    LOCATE('b', 'abcb', 9) => 0
    LOCATE('', 'abc', 2) => 1
    LOCATE('', 'abc', 9) => 1
    LOCATE('é', 'éaé', 2) => 3
    INSTR('abcb', 'b') => 2
    INSTR('abcb', '') => 1
    INSTR('abcb', 'b', 3) => 4
    INSTR('abcb', 'b', 0) => 0
    INSTR('aaaa', 'aa', 1, 3) => 3
    INSTR('abcb', 'b', -1) => 4
    INSTR('ébcbxy', 'bc', -1) => 2
    INSTR('abcb', 'b', -2) => 2
    INSTR('abcb', 'b', -1, 2) => 2
    INSTR('abcb', 'b', -1, 3) => 0
    INSTR('abcb', 'b', -9) => 0
    INSTR('abcb', '', -2) => 5
    INSTR('abcb', 'b', 1, 0) => fails: occurrences are counted from 1
    STARTSWITH('abc', '') => TRUE
    STARTSWITH('abc', 'abcd') => FALSE
    STARTSWITH(x'6162', x'61') => TRUE
    ENDSWITH('abé', 'é') => TRUE
    ENDSWITH(x'6162', x'61') => FALSE
    ENDSWITH('a', CAST(NULL AS STRING)) => NULL
    REPLACE('ababab', 'abab', 'z') => zab
    REPLACE('aé', '', '-') => -a-é-
    REPLACE('', '', '-') => -
    TRANSLATE('abcabc', 'aba', 'XYZ') => XYcXYc
    TRANSLATE('a😀c', '😀ca', 'é') => é
    TRANSLATE('abc', CAST(NULL AS STRING), 'x') => abc
    TRANSLATE('abc', 'a', CAST(NULL AS STRING)) => bc
    TRANSLATE(CAST(NULL AS STRING), 'a', 'b') => NULL
    TRANSLATE('abc', '', 'x') => abc
  )sql");
}

TEST_CASE("F7: text is counted in whole characters, and other places where Flink differs") {
  CheckExpressions(R"sql(
    LPAD('😀', 3, '*') => **😀
    RPAD('a😀b', 2, '*') => a😀
    INITCAP('lumière ÉTÉ') => Lumière Été
    IS_DIGIT(CAST(NULL AS INT)) => FALSE
    IS_DECIMAL(1.5) => TRUE
    SUBSTRING('abcdef', CAST(2 AS BIGINT)) => bcdef
    SPLIT('a😀', '') => [a, 😀]
    STR_TO_MAP('a=1', ',') => {a=1}
  )sql");
}

TEST_CASE("No function makes a text beyond the limit") {
  CheckExpressions(R"sql(
    REPEAT('ab', 9223372036854775807) => fails: larger than the limit of 64 MiB
    LPAD('a', 2000000000, 'xy') => fails: larger than the limit of 64 MiB
    REPLACE(REPEAT('a', 10000), 'a', REPEAT('b', 10000)) => fails: larger than the limit of 64 MiB
    REPLACE(REPEAT('a', 10000), '', REPEAT('b', 10000)) => fails: larger than the limit of 64 MiB
    REGEXP_REPLACE(REPEAT('a', 10000), '', REPEAT('b', 10000)) => fails: larger than the limit of 64 MiB
    REGEXP_EXTRACT_ALL(REPEAT('a', 20000), '(?=(a+))') => fails: larger than the limit of 64 MiB
    PRINTF('%99999999999d', 1) => refused: larger than the limit of 64 MiB
  )sql");
}

}  // namespace
}  // namespace millrace::sql
