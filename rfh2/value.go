package rfh2

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Type is the type of a value, spelled as in a dt attribute.
type Type string

// The value types.
const (
	TypeString  Type = "string"
	TypeBool    Type = "boolean"
	TypeInt8    Type = "i1"
	TypeInt16   Type = "i2"
	TypeInt32   Type = "i4"
	TypeInt64   Type = "i8"
	TypeFloat32 Type = "r4"
	TypeFloat64 Type = "r8"
	TypeBytes   Type = "bin.hex"
	TypeChar    Type = "char" // only in map and stream bodies
	TypeNull    Type = "null" // not a dt: written as xsi:nil
)

// Valid reports whether t is one of the value types.
func (t Type) Valid() bool {
	return t == TypeString || t == TypeBool || t == TypeBytes || t == TypeChar || t == TypeNull || t.bits() != 0
}

// Value is a typed property value. The zero Value is the empty string.
type Value struct {
	typ  Type // empty for a string
	text string
}

// String returns a string value.
func String(s string) Value { return Value{text: s} }

// Bool returns a boolean value.
func Bool(b bool) Value { return Value{TypeBool, strconv.FormatBool(b)} }

// Int8 returns an i1 value.
func Int8(n int8) Value { return Value{TypeInt8, strconv.Itoa(int(n))} }

// Int16 returns an i2 value.
func Int16(n int16) Value { return Value{TypeInt16, strconv.Itoa(int(n))} }

// Int32 returns an i4 value.
func Int32(n int32) Value { return Value{TypeInt32, strconv.Itoa(int(n))} }

// Int64 returns an i8 value.
func Int64(n int64) Value { return Value{TypeInt64, strconv.FormatInt(n, 10)} }

// Float32 returns an r4 value.
func Float32(f float32) Value { return Value{TypeFloat32, formatFloat(float64(f), 32)} }

// Float64 returns an r8 value.
func Float64(f float64) Value { return Value{TypeFloat64, formatFloat(f, 64)} }

// formatFloat spells the infinities as Java reads them.
func formatFloat(f float64, bits int) string {
	switch {
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	}
	return strconv.FormatFloat(f, 'g', -1, bits)
}

// Bytes returns a bin.hex value.
func Bytes(b []byte) Value { return Value{TypeBytes, strings.ToUpper(hex.EncodeToString(b))} }

// Null returns the null value.
func Null() Value { return Value{typ: TypeNull} }

// bits returns 0 for a type that is no number.
func (t Type) bits() int {
	switch t {
	case TypeInt8, TypeInt16, TypeInt32, TypeInt64, TypeFloat32, TypeFloat64:
		return 8 * int(t[1]-'0') // each is named by its bytes
	}
	return 0
}

// ParseValue reads text as a value of type t. ParseValue(v.Type(), v.String()) returns v.
func ParseValue(t Type, text string) (Value, error) {
	var err error
	switch t {
	case TypeString:
		return String(text), nil
	case TypeNull:
		return Null(), nil
	case TypeBool:
		var b bool
		if b, err = strconv.ParseBool(text); err == nil {
			return Bool(b), nil
		}
	case TypeInt8, TypeInt16, TypeInt32, TypeInt64:
		_, err = strconv.ParseInt(text, 10, t.bits())
	case TypeFloat32, TypeFloat64:
		var f float64
		// Go reads more than decimals; what only Go reads must not reach MQ.
		if f, err = strconv.ParseFloat(text, t.bits()); err == nil && strings.ContainsAny(text, "xXnN_") {
			text = formatFloat(f, t.bits())
		}
	case TypeChar:
		if utf8.RuneCountInString(text) != 1 {
			err = strconv.ErrSyntax
		}
	case TypeBytes:
		_, err = hex.DecodeString(text)
	default:
		return Value{}, fmt.Errorf("unknown type %.40q", t)
	}
	if err != nil {
		return Value{}, fmt.Errorf("%.40q is not a value of type %s", text, t)
	}
	return Value{t, text}, nil
}

// Type returns the type of v.
func (v Value) Type() Type {
	if v.typ == "" {
		return TypeString
	}
	return v.typ
}

// String returns v as applications see it: booleans are true or false, and null is empty.
func (v Value) String() string { return v.text }

// Bool returns v's value if it is a boolean.
func (v Value) Bool() (b, ok bool) { return v.typ == TypeBool && v.text == "true", v.typ == TypeBool }

// Int returns v's value if it is an integer of any size.
func (v Value) Int() (int64, bool) {
	if v.typ != TypeInt8 && v.typ != TypeInt16 && v.typ != TypeInt32 && v.typ != TypeInt64 {
		return 0, false
	}
	n, err := strconv.ParseInt(v.text, 10, 64)
	return n, err == nil
}

// Float returns v's value if it is an r4 or r8.
func (v Value) Float() (float64, bool) {
	if v.typ != TypeFloat32 && v.typ != TypeFloat64 {
		return 0, false
	}
	f, err := strconv.ParseFloat(v.text, 64)
	return f, err == nil
}

// Bytes returns v's value if it is a bin.hex.
func (v Value) Bytes() ([]byte, bool) {
	if v.typ != TypeBytes {
		return nil, false
	}
	b, err := hex.DecodeString(v.text)
	return b, err == nil
}

// Equal reports whether v and w have the same type and text, as == does.
func (v Value) Equal(w Value) bool { return v == w }
