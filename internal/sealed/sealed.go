// Package sealed lets a type of a public package hold a value for trimtab's other
// packages without exporting a name, which would have to work for ever.
//
// The type embeds a Value under an unexported alias. That gives it the method of
// Holder, which only this package can call.
package sealed

// Value has no exported field or method, and so promotes none.
type Value[T any] struct{ sealed T }

func (v Value[T]) open() T { return v.sealed }

// Holder is a type that embeds a Value.
type Holder[T any] interface{ open() T }

// New seals a value.
func New[T any](value T) Value[T] { return Value[T]{value} }

// Open returns what was sealed.
func Open[T any](holder Holder[T]) T { return holder.open() }
