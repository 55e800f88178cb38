// Package jsonnet evaluates Jsonnet programs in workers.
package jsonnet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

// Variable is an external variable or a top-level argument.
type Variable struct {
	Name, Value string
	// Code says that Value is Jsonnet, and not a string.
	Code bool
}

// Program is a file with what it is given. File and Libs are relative to the root of Files.
type Program struct {
	File string
	// Libs are searched from the last to the first, after the importing file's folder.
	Libs          []string
	ExtVars, TLAs []Variable
}

// Files is what a program may read. Names are slash-separated and relative,
// and start with "../" where they lead outside.
//
// An error that wraps fs.ErrNotExist lets the search for an import go on. Any
// other ends the evaluation, whose error wraps it.
type Files interface {
	Read(name string) ([]byte, error)
}

var task = worker.Define("jsonnet", evaluate)

// Evaluate returns the JSON that the file gives.
func Evaluate(ctx context.Context, pool *worker.Pool, files Files, program Program) ([]byte, error) {
	var unreadable error
	output, err := task.Run(ctx, pool, program, func(q worker.Question) (worker.Answer, error) {
		content, err := files.Read(q.Args[0])
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			return worker.Answer{Content: content, Missing: err != nil}, nil
		}
		// The worker ends by itself, as it knows the line of the import.
		unreadable = err
		return worker.Answer{Text: refused}, nil
	})
	if err != nil && unreadable != nil {
		return nil, fmt.Errorf("%w: %w", err, unreadable)
	}
	return output, err
}

func evaluate(program Program, ask worker.Ask) ([]byte, error) {
	imports := &importer{ask: ask, libs: program.Libs, files: map[string]*jsonnet.Contents{}}
	file := path.Clean(program.File)
	text, err := imports.read(file)
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, fmt.Errorf("%s does not exist", file)
	}
	node, err := jsonnet.SnippetToAST(file, text.String())
	if err != nil {
		return nil, errors.New(oneLine(err.Error()))
	}
	vm := jsonnet.MakeVM()
	vm.Importer(imports)
	vm.SetTraceOut(io.Discard)
	bind(program.ExtVars, vm.ExtVar, vm.ExtCode)
	bind(program.TLAs, vm.TLAVar, vm.TLACode)
	output, err := vm.Evaluate(node)
	if err != nil {
		return nil, located(err, file, imports.files)
	}
	return []byte(output), nil
}

func bind(variables []Variable, asString, asCode func(name, value string)) {
	for _, variable := range variables {
		if variable.Code {
			asCode(variable.Name, variable.Value)
		} else {
			asString(variable.Name, variable.Value)
		}
	}
}

// located names the innermost line of the user's files on an error's stack, or else file.
func located(err error, file string, files map[string]*jsonnet.Contents) error {
	failure, isRuntime := errors.AsType[jsonnet.RuntimeError](err)
	if !isRuntime {
		return fmt.Errorf("%s: %s", file, oneLine(err.Error()))
	}
	for _, frame := range slices.Backward(failure.StackTrace) {
		if frame.Loc.IsSet() && files[frame.Loc.FileName] != nil {
			return fmt.Errorf("%s:%d: %s", frame.Loc.FileName, frame.Loc.Begin.Line, oneLine(failure.Msg))
		}
	}
	return fmt.Errorf("%s: %s", file, oneLine(failure.Msg))
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
