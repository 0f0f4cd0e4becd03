import pytest
from babel import Locale

from penbot.table.date_formats import regional_code
from penbot.table.number_formats import shown_number, shown_text

US, GERMANY = Locale("en", "US"), Locale("de", "DE")
MARCH_5 = 45356  # 2024, a Tuesday
ACCOUNTING = r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)'


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (12.0, "General", "12"),
        (0.1 + 0.2, "General", "0.3"),
        (-1 / 3, "General", "-0.333333333"),
        (447700900123, "General", "447700900123"),
        (1.5e20, "General", "1.5E+20"),
        (1200, "@", "1200"),
        (3, 'General" nights"', "3 nights"),
        (501, "00000", "00501"),
        (12345678, r"00000\-0000", "01234-5678"),
        (5551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "555-1234"),
        (2125551234, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(212) 555-1234"),
        (612345678, r'0#" "##" "##" "##" "##', "06 12 34 56 78"),
        (2.675, "0.00", "2.68"),
        (2.5, "0", "3"),
        (-0.001, "0.00", "0.00"),
        (0.5, "#.0#", ".5"),
        (1234567.891, "#,##0.00", "1,234,567.89"),
        (1234567, '0.0,," M"', "1.2 M"),
        (0.256, "0.0%", "25.6%"),
        (-5, '"$"0.00', "-$5.00"),
        (-1234.5, ACCOUNTING, "$(1,234.50)"),
        (0, ACCOUNTING, "$-"),
        (9.5, r"#,##0.00\ [$€-407];[Red]\-0", "9.50 €"),
        (7, ";;;", ""),
        (99999, "0.00E+00", "1.00E+05"),
        (12345, "##0.0E+0", "12.3E+3"),
        (2.75, "# ?/?", "2 3/4"),
        (0.5, "# ?/8", "4/8"),
        (MARCH_5, "dd/mm/yyyy;@", "05/03/2024"),
        (MARCH_5, "dddd, mmmm d, yyyy", "Tuesday, March 5, 2024"),
        (MARCH_5, "D-MMM-YY", "5-Mar-24"),
        (MARCH_5, r"[$-407]d\.\ mmmm\ yyyy", "5. März 2024"),
        (MARCH_5, "[$-pl-PL]d mmmm", "5 marca"),
        (MARCH_5, 'yyyy"年"m"月"d"日"', "2024年3月5日"),
        (MARCH_5 + 0.5, "m/d h:mm AM/PM", "3/5 12:00 PM"),
        (0.7708333333, "hh:mm", "18:30"),
        (1.5, "[h]:mm", "36:00"),
        (61.5 / 86400, "mm:ss.0", "01:01.5"),
        (1, "yyyy-mm-dd", "1900-01-01"),
    ],
)
def test_numbers_are_shown_by_their_code(value, code, text):
    assert shown_number(value, code, US) == text


def test_the_region_gives_signs_and_the_order_of_default_dates():
    assert shown_number(1234.5, "#,##0.00", GERMANY) == "1.234,50"
    assert shown_number(MARCH_5, regional_code(GERMANY, "short"), GERMANY) == "05.03.2024"
    assert shown_number(MARCH_5, regional_code(GERMANY, "full"), GERMANY) == "Dienstag, 5. März 2024"


def test_text_takes_its_own_section():
    assert shown_text("Ann", '"Dr "@') == "Dr Ann"
    assert shown_text("Ann", "0.00") == "Ann"


@pytest.mark.parametrize("code", ["[$-411]ggge/m/d", "[DBNum1]0", "[$-1060401]d/m/yyyy"])
def test_other_calendars_and_numerals_are_not_guessed(code):
    with pytest.raises(ValueError):
        shown_number(MARCH_5, code, US)
