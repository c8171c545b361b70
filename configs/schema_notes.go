package configs

import (
	"embed"
	"io/fs"
)

//go:embed notes/*.txt
var noteFiles embed.FS

// keyNotes returns what an editor shows for each key, a line for each, as "<type>.<key> <note>".
func keyNotes() string {
	all := "\n"
	names, _ := fs.Glob(noteFiles, "notes/*") // embedded files cannot fail
	for _, name := range names {
		text, _ := noteFiles.ReadFile(name)
		all += string(text)
	}
	return all
}
