package rawjson

import (
	"bytes"
	"strconv"
	"strings"
)

const (
	maxSafeInteger = 1<<53 - 1
	maxSafeDigits  = 16
)

// SafeInteger returns the value of a JSON number that is exactly an integer within ±(2^53−1), however it is spelled.
// It works on the digits, since a float64 would round 1.0000000000000000001 to an integer.
func SafeInteger(raw []byte) (int64, bool) {
	if Kind(raw) != '0' || !Valid(raw) {
		return 0, false
	}
	text, negative := strings.CutPrefix(strings.ToLower(string(bytes.Trim(raw, whitespace))), "-")
	mantissa, exponent, _ := strings.Cut(text, "e")
	whole, fraction, _ := strings.Cut(mantissa, ".")
	digits := strings.TrimLeft(whole+fraction, "0")
	if digits == "" {
		return 0, true
	}
	significant := strings.TrimRight(digits, "0")
	zeros, _ := strconv.ParseInt(exponent, 10, 32) // 0 if absent, clamped if huge
	zeros += int64(len(digits) - len(significant) - len(fraction))
	if zeros < 0 || zeros+int64(len(significant)) > maxSafeDigits {
		return 0, false
	}
	n, err := strconv.ParseInt(significant+strings.Repeat("0", int(zeros)), 10, 64)
	if err != nil || n > maxSafeInteger {
		return 0, false
	}
	if negative {
		n = -n
	}
	return n, true
}
