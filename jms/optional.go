package jms

// Optional is a value that may be unset. Unset is not zero: priority 0 is a choice, and overrides a default.
type Optional[T any] struct {
	value T
	set   bool
}

// Some returns an Optional set to v.
func Some[T any](v T) Optional[T] { return Optional[T]{v, true} }

// Get returns the value, and whether it is set.
func (o Optional[T]) Get() (T, bool) { return o.value, o.set }

// IsSet reports whether the value is set.
func (o Optional[T]) IsSet() bool { return o.set }

// Or returns the value if it is set, and fallback if not.
func (o Optional[T]) Or(fallback T) T {
	if o.set {
		return o.value
	}
	return fallback
}

func (o Optional[T]) copyTo(dst *T) { *dst = o.Or(*dst) }
