package render

import (
	"slices"

	"coordinate-agents/schemas"
	"coordinate-agents/schemas/api"
)

func (p *page) installation(command string, result any) bool {
	r, ok := result.(*api.InstallResult)
	if !ok {
		return false
	}
	if len(r.Assistants) == 0 {
		p.say(normal, "Nothing is installed.")
		p.next(schemas.Optional(when(command == "update", program+"install")))
		return true
	}
	var items []api.InstallItem
	t := &table{columns: []column{{title: "ASSISTANT"}, {title: "ACTION"}, {title: "WHAT"}}}
	for _, assistant := range r.Assistants {
		for _, item := range assistant.Items {
			t.add(plain(assistant.Name), plain(item.Action), plain(when(item.Kind == "mcp", "MCP entry in ")+item.Path))
		}
		items = append(items, assistant.Items...)
	}
	p.table(t)
	for _, item := range items {
		if item.Backup != "" {
			p.warn("%s; the backup is %s", item.Reason, item.Backup)
		} else if item.Action == api.InstallKept {
			p.warn("%s, and is left as it is; --force goes ahead, and keeps a backup", item.Reason)
		}
	}
	if slices.ContainsFunc(items, func(i api.InstallItem) bool {
		return i.Action != api.InstallUnchanged && i.Action != api.InstallKept
	}) {
		p.gap()
		p.say(normal, "An assistant that is running sees this once it is restarted.")
	}
	p.next(schemas.Optional(when(command != "uninstall", program+"doctor")))
	return true
}
