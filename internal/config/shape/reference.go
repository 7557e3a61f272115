package shape

import (
	"fmt"
	"slices"
	"strings"
)

// Reference returns Markdown with a table of keys for s, an object, and for each object under it.
func (s Shape[T]) Reference() string {
	var b strings.Builder
	for _, object := range s.form.objects(nil) {
		object.describe(&b)
	}
	return b.String()
}

// objects appends the objects in f that are not yet listed, each before those that it holds.
func (f *form) objects(list []*form) []*form {
	if f == nil || f.keys != nil && slices.ContainsFunc(list, func(g *form) bool { return g.name == f.name }) {
		return list
	}
	if f.keys != nil {
		list = append(list, f)
	}
	for _, k := range f.keys {
		list = k.form.objects(k.group.objects(list))
	}
	for _, alternative := range f.alternatives {
		list = alternative.objects(list)
	}
	return f.item.objects(list)
}

func (f *form) describe(b *strings.Builder) {
	fmt.Fprintf(b, "\n### %s\n\n%s", f.name, f.doc)
	if i := slices.IndexFunc(f.keys, func(k keyForm) bool { return k.group != nil }); i >= 0 {
		fmt.Fprintf(b, " It also takes the %s.", f.keys[i].group.summary())
	}
	b.WriteString("\n\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n")
	for _, k := range f.keys {
		if k.group != nil {
			continue
		}
		fallback := ""
		if k.required {
			fallback = "required"
		} else if k.shown != "" {
			fallback = "`" + k.shown + "`"
		}
		fmt.Fprintf(b, "| `%s` | %s | %s | %s |\n", k.name, k.form.summary(), fallback, strings.ReplaceAll(k.doc, "|", `\|`))
	}
}

func (f *form) summary() string {
	switch {
	case f.scalar != nil:
		return f.name
	case f.alternatives != nil:
		return f.alternatives[0].summary() + " or " + f.alternatives[1].summary()
	case f.byName:
		return "by name: " + f.item.summary()
	case f.item != nil:
		return "list: " + f.item.summary()
	}
	return fmt.Sprintf("[%s](#%s)", f.name, f.anchor())
}

func (f *form) anchor() string { return strings.ReplaceAll(strings.ToLower(f.name), " ", "-") }
