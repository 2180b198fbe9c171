import type { VNode } from "preact";
import type { AgentSettings, AgentSettingsResult, Workflow } from "../api.gen";
import { Action } from "../kit/Action";
import { Badge } from "../kit/Badge";
import { Field, type Values } from "../kit/Form";
import { Card, Facts, Heading } from "../kit/Layout";
import { Empty, Loaded, Notice } from "../kit/States";
import { Command } from "../kit/Text";
import { act } from "../state/api";
import { useQuery } from "../state/query";
import { adjust, route } from "../state/route";
import { commandLine } from "../text/format";
import { t, word } from "../text/language";
import { Workers } from "./Workers";

/** Every place that gives a value, with those that lose struck out. */
function Layers({ used, values }: { used: string; values: [source: string, value?: string][] }): VNode {
  return (
    <ul class="layers">
      {values.map(([source, value]) =>
        value === undefined ? null : (
          <li key={source} data-source={source} data-used={source === used}>
            {source === used ? <code>{value || t("none")}</code> : <s title={t("Overridden")}><code>{value || t("none")}</code></s>}
            <span class="source">{word(source)}</span>
          </li>
        ),
      )}
    </ul>
  );
}

function Edit({ agent, path }: { agent: AgentSettings; path: string }): VNode {
  const before = { command: agent.user.command ?? "", args: agent.user.args ? JSON.stringify(agent.user.args) : "" };
  const save = async (values: Values): Promise<void> => {
    for (const field of ["args", "command"] as const) {
      const value = values[field]?.trim() ?? "";
      if (value !== before[field]) {
        const key = `agent.${agent.id}.${field}`;
        await (value ? act("config.set", { key, value }) : act("config.unset", { key }));
      }
    }
  };
  return (
    <Action name="edit-agent" label={t("Edit")} confirm={t("Save")} run={save}>
      <p>{t("These are your own settings for {agent}, for every repository. They are kept in {path}, and count from the next start.", { agent: agent.id, path })}</p>
      {(agent.project.command ?? agent.project.args) && <Notice tone="ask">{t("What the project's configuration sets for this agent goes before them.")}</Notice>}
      <Field label={t("Command")} help={t("A program's name or full path, with no arguments.")}>
        <input name="command" defaultValue={before.command} placeholder={agent.defaultCommand} autoComplete="off" spellcheck={false} />
      </Field>
      <Field label={t("Arguments")} help={t("A JSON array of strings.")}>
        <input name="args" defaultValue={before.args} placeholder={'["--model", "large"]'} autoComplete="off" spellcheck={false} />
      </Field>
    </Action>
  );
}

function Agent({ agent, settings }: { agent: AgentSettings; settings: AgentSettingsResult }): VNode {
  const roles = (Object.keys(settings.workflow) as (keyof Workflow)[]).filter((role) => settings.workflow[role] === agent.id);
  const line = (args?: string[]): string | undefined => args && commandLine(args);
  const started = agent.adapter !== "bus";
  const aside = (
    <div class="actions">
      {roles.map((role) => (
        <Badge key={role} state={role} tone="ready" />
      ))}
      {started && <Edit agent={agent} path={settings.userConfigPath} />}
    </div>
  );
  return (
    <div data-agent={agent.id}>
      <Card title={agent.id} aside={aside}>
        <Facts
          rows={[
            [t("Adapter"), agent.adapter],
            [t("Command"), started && <Layers used={agent.commandSource} values={[["project", agent.project.command], ["user", agent.user.command], ["adapter-default", agent.defaultCommand || undefined]]} />],
            [t("Arguments"), started && <Layers used={agent.argsSource} values={[["project", line(agent.project.args)], ["user", line(agent.user.args)], ["adapter-default", agent.argsSource === "adapter-default" ? line(agent.args) : undefined]]} />],
          ]}
        />
        {agent.fault && (
          <Notice tone="ask">
            <strong>{agent.fault.message}</strong>
            <p>{agent.fault.hint}</p>
          </Notice>
        )}
      </Card>
    </div>
  );
}

export function Agents(): VNode {
  const query = useQuery<AgentSettingsResult>(["agents"], {}, (event) => /CONFIG|SETTING/.test(event.type));
  const search = route.value.params.search ?? "";
  return (
    <>
      <Heading title={t("Agents")} about={t("How each agent is started. The project's value goes before yours, and yours before the adapter's.")} />
      <Workers />
      <div class="filters" role="search">
        <input type="search" name="search" value={search} placeholder={t("Search")} aria-label={t("Search")} onInput={(e) => adjust({ search: e.currentTarget.value })} />
      </div>
      <Loaded query={query}>
        {(settings) => {
          const agents = settings.agents.filter((agent) => `${agent.id} ${agent.adapter} ${agent.command}`.toLowerCase().includes(search.toLowerCase()));
          return (
            <>
              <div class="cards">
                {agents.map((agent) => (
                  <Agent key={agent.id} agent={agent} settings={settings} />
                ))}
              </div>
              {agents.length === 0 && <Empty icon="agent" title={t("Nothing matches.")} />}
              <Card title={t("Configuration")}>
                <Facts
                  rows={[
                    [t("Project"), <code>{settings.projectConfigPath}</code>],
                    [t("User"), <code>{settings.userConfigPath}</code>],
                    [t("Checks"), settings.checks.length ? settings.checks.map((check) => <p key={check.name}>{check.name}: <code>{commandLine(check.command)}</code></p>) : t("none")],
                    [t("Find more agents"), <Command line="coordinate-agents setup discover" />],
                  ]}
                />
              </Card>
            </>
          );
        }}
      </Loaded>
    </>
  );
}
