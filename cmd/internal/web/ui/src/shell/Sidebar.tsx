import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { Icon, type IconName } from "../kit/Icon";
import { language, theme } from "../state/preferences";
import { isWorkspace, served } from "../state/repository";
import { link, route } from "../state/route";
import { t } from "../text/language";

export function Sidebar({ waiting }: { waiting: number }): VNode {
  const repository = served.value?.repository;
  const section = route.value.path[0] ?? "";
  // On a narrow screen the sections are a row that scrolls.
  useEffect(() => void document.querySelector(".sidebar [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" }), [section]);
  const sections: [name: string, icon: IconName, label: string][] = [
    ["", "home", t("Home")],
    ["graphs", "graph", t("Graphs")],
    ["tasks", "task", t("Tasks")],
    ["pairs", "pair", t("Terminal pairs")],
    ["sessions", "terminal", t("Sessions")],
    ["agents", "agent", t("Agents")],
    ["bus", "bus", t("Bus")],
    ["journal", "journal", t("Journal")],
  ];
  return (
    <aside class="sidebar">
      <div class="brand" title={repository?.root}>
        <strong>{repository?.name ?? "coordinate-agents"}</strong>
        {repository && <small>{[isWorkspace.value ? t("Workspace") : t("Inspector, read-only"), repository.branch].filter(Boolean).join(" · ")}</small>}
      </div>
      <nav aria-label={t("Sections")}>
        {sections.map(([name, icon, label]) => (
          <a key={name} href={link(name ? [name] : [])} aria-current={name === section ? "page" : undefined}>
            <Icon name={icon} />
            {label}
            {name === "" && waiting > 0 && (
              <span class="count" title={t("Needs you")}>
                {waiting}
              </span>
            )}
          </a>
        ))}
      </nav>
      <div class="preferences">
        <select name="theme" aria-label={t("Theme")} value={theme.value} onChange={(e) => (theme.value = e.currentTarget.value as typeof theme.value)}>
          <option value="system">{t("System")}</option>
          <option value="light">{t("Light")}</option>
          <option value="dark">{t("Dark")}</option>
        </select>
        <select name="language" aria-label={t("Language")} value={language.value} onChange={(e) => (language.value = e.currentTarget.value as typeof language.value)}>
          <option value="en">English</option>
          <option value="zh-CN">简体中文</option>
        </select>
      </div>
    </aside>
  );
}
