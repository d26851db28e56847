package onnx

import "context"

// Turns decides when a run of a graph takes place. It may stop run by ending the context that it gives, and
// call it again later: a run only writes its outputs.
type Turns func(ctx context.Context, run func(context.Context) error) error

type turnsKey struct{}

// WithTurns returns a context under which every Session.Run goes through turns.
func WithTurns(ctx context.Context, turns Turns) context.Context {
	return context.WithValue(ctx, turnsKey{}, turns)
}

// InTurn calls run, through the context's Turns if it has any.
func InTurn(ctx context.Context, run func(context.Context) error) error {
	if turns, ok := ctx.Value(turnsKey{}).(Turns); ok {
		return turns(ctx, run)
	}
	return run(ctx)
}
