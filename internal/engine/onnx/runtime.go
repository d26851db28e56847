package onnx

import (
	"context"
	"errors"
	"fmt"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

var starting sync.Mutex

// Start loads the ONNX Runtime library and returns its version. A process
// keeps the first library that it loads.
func Start(library string) (string, error) {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return ort.GetVersion(), nil
	}
	if err := checkWhole(library); err != nil {
		return "", err
	}
	if !optOutOfTelemetry() {
		return "", errors.New("cannot set ORT_DISABLE_TELEMETRY")
	}
	ort.SetSharedLibraryPath(library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return "", err
	}
	return ort.GetVersion(), ort.DisableTelemetry()
}

// A Tensor is a view of the caller's memory, to be read or filled by Run.
type Tensor func() (ort.Value, error)

// View gives the start of data a shape.
func View[T float32 | int64](data []T, shape ...int) Tensor {
	return func() (ort.Value, error) {
		dims := make(ort.Shape, len(shape))
		for i, n := range shape {
			dims[i] = int64(n)
		}
		return ort.NewTensor(dims, data)
	}
}

// Scalar is a single integer.
func Scalar(v int64) Tensor {
	return func() (ort.Value, error) { return ort.NewScalar(v) }
}

// A Session is a loaded model. Several goroutines may run it at once.
type Session struct{ session *ort.DynamicAdvancedSession }

// Open loads a model, whose named inputs and outputs Run takes in this order.
func Open(path string, inputs, outputs []string, threads int) (*Session, error) {
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(
		options.SetIntraOpNumThreads(threads),
		options.SetInterOpNumThreads(1),
		// Shapes differ from run to run, and a plan kept for each would pile up.
		options.SetMemPattern(false),
		// Idle threads must stay off the cores that capture needs.
		options.AddSessionConfigEntry("session.force_spinning_stop", "1"),
	); err != nil {
		return nil, err
	}
	session, err := ort.NewDynamicAdvancedSession(path, inputs, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("load %s: %w", path, err)
	}
	return &Session{session}, nil
}

// Run fills the outputs. It stops between two operators when ctx ends.
func (s *Session) Run(ctx context.Context, inputs, outputs []Tensor) error {
	return InTurn(ctx, func(ctx context.Context) error { return s.run(ctx, inputs, outputs) })
}

func (s *Session) run(ctx context.Context, inputs, outputs []Tensor) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	values := make([]ort.Value, 0, len(inputs)+len(outputs))
	defer func() {
		for _, v := range values {
			_ = v.Destroy()
		}
	}()
	for _, tensors := range [][]Tensor{inputs, outputs} {
		for _, tensor := range tensors {
			v, err := tensor()
			if err != nil {
				return err
			}
			values = append(values, v)
		}
	}

	options, err := ort.NewRunOptions()
	if err != nil {
		return err
	}
	defer func() { _ = options.Destroy() }()
	terminated := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = options.Terminate()
		close(terminated)
	})
	err = s.session.RunWithOptions(values[:len(inputs)], values[len(inputs):], options)
	if !stop() {
		<-terminated // the options must outlive Terminate
		return ctx.Err()
	}
	return err
}

// Close frees the model. No Run may be in progress.
func (s *Session) Close() error { return s.session.Destroy() }
