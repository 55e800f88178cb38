// Package worker runs renders in child processes.
//
// Kustomize and Helm cannot be cancelled, may exit or use any amount of memory,
// and keep global state; kustomize also fetches URLs whatever file system it is
// given. So they run in a copy of this program that has no environment, whose
// HTTP transport refuses, and that asks its parent for whatever it needs.
package worker

import (
	"context"
	"encoding/gob"
	"errors"
)

// Question is what a task asks its parent.
type Question struct {
	Verb string
	Args []string
}

// Answer is the parent's reply, in the fields that suit the Question.
type Answer struct {
	Missing, IsDir bool
	Text           string
	Content        []byte
}

// Ask puts a question to the parent.
type Ask func(verb string, args ...string) Answer

// Task is a function that runs in a worker. In and Out must suit encoding/gob.
type Task[In, Out any] struct{ name string }

// tasks holds, by name, what reads a task's input, runs it and writes its end.
var tasks = map[string]func(*pipe) (end func() error){}

// Define makes a task. It must be called while packages are initialised, before Serve.
func Define[In, Out any](name string, run func(In, Ask) (Out, error)) Task[In, Out] {
	tasks[name] = func(parent *pipe) func() error {
		var in In
		if err := parent.in.Decode(&in); err != nil {
			return func() error { return err }
		}
		out, err := run(in, parent.ask)
		if err != nil {
			return func() error { return parent.out.Encode(message{Done: true, Failed: true, Err: err.Error()}) }
		}
		return func() error { return errors.Join(parent.out.Encode(message{Done: true}), parent.out.Encode(out)) }
	}
	return Task[In, Out]{name}
}

// Run runs the task in one of a pool's workers. An error of answer ends it,
// and is returned as it is.
func (t Task[In, Out]) Run(ctx context.Context, pool *Pool, in In, answer func(Question) (Answer, error)) (out Out, err error) {
	var failure error
	err = pool.with(ctx, t.name, func(worker *pipe) (reusable bool) {
		if worker.out.Encode(job{t.name, pool.memory}) != nil || worker.out.Encode(in) != nil {
			return false
		}
		for {
			var m message
			var a Answer
			switch {
			case worker.in.Decode(&m) != nil:
				return false
			case m.Failed:
				failure = errors.New(m.Err)
				return true
			case m.Done:
				return worker.in.Decode(&out) == nil
			}
			a, failure = answer(m.Question)
			if failure != nil || worker.out.Encode(a) != nil {
				return false
			}
		}
	})
	if failure != nil {
		return out, failure
	}
	return out, err
}

// pipe is one end of the connection between a worker and its parent.
type pipe struct {
	in  *gob.Decoder
	out *gob.Encoder
}

// job comes before a task's input.
type job struct {
	Task   string
	Memory int64
}

// message is sent by a worker: a question, or the task's end. The output
// follows one that has not failed.
type message struct {
	Question     Question
	Done, Failed bool
	Err          string
}
