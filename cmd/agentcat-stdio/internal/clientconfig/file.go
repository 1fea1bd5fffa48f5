package clientconfig

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// maxFileSize is far above the few megabytes that Claude Code's file reaches with its history.
const maxFileSize = 128 << 20

// Result tells what was done to one server.
type Result struct {
	Server string
	// Project is the directory under which Claude Code lists the server, if any.
	Project string
	Action  Action
	// Reason says why the server was left alone.
	Reason string
}

// Wrap puts the wrapper before each stdio server in the file. After an error the file is as it was.
func (w Wrapper) Wrap(path string) ([]Result, error) { return editFile(path, w.wrap) }

// Unwrap undoes what Wrap did, and keeps what has been edited since. After an error the file is as it was.
func (w Wrapper) Unwrap(path string) ([]Result, error) { return editFile(path, w.unwrap) }

func editFile(path string, plan func(*document, server) change) ([]Result, error) {
	// A rename onto a link would replace the link, and leave the user's dotfiles behind.
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(target)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("it is larger than %d MiB", maxFileSize>>20)
	}
	before, err := os.ReadFile(target)
	if err != nil {
		return nil, err
	}
	after, results, err := editContent(path, before, plan)
	if err != nil || bytes.Equal(after, before) {
		return results, err
	}
	return results, replace(target, info, before, after)
}

func editContent(name string, content []byte, plan func(*document, server) change) ([]byte, []Result, error) {
	d, err := parse(name, content)
	if err != nil {
		return nil, nil, err
	}
	servers, err := d.servers(name)
	if err != nil {
		return nil, nil, err
	}
	var edits []edit
	var results []Result
	for _, s := range servers {
		c := plan(d, s)
		edits = append(edits, c.edits...)
		results = append(results, Result{s.name, s.project, c.action, c.reason})
	}
	edited := d.apply(edits)
	if _, err := parse(name, edited); err != nil {
		return nil, nil, fmt.Errorf("the edit would break it: %w", err)
	}
	return edited, results, nil
}

// replace writes a file beside the target and renames it, so that a client reads either all of before or all of after.
func replace(target string, info fs.FileInfo, before, after []byte) error {
	temp, err := os.CreateTemp(filepath.Dir(target), ".agentcat-stdio-*")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temp.Name()) }() // gone after the rename
	_, err = temp.Write(after)
	if err := errors.Join(err, keepOwner(temp, info), temp.Chmod(info.Mode()), temp.Sync(), temp.Close()); err != nil {
		return err
	}
	// Claude Code writes its file all the time, and its write must not be lost.
	if now, err := os.ReadFile(target); err != nil || !bytes.Equal(now, before) {
		return errors.New("another program changed it meanwhile: quit the client and try again")
	}
	return os.Rename(temp.Name(), target)
}
