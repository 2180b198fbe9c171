# Completion of coordinate-agents for PowerShell.

Register-ArgumentCompleter -Native -CommandName coordinate-agents, coordinate-agents.exe -ScriptBlock {
    param($current, $command, $cursor)
    $words = @($command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object {
        if ($_ -is [System.Management.Automation.Language.StringConstantExpressionAst]) { $_.Value } else { $_.Extent.Text }
    })
    $before = @($words | Select-Object -Skip 1)
    try { $offered = @(& $words[0] __complete "=$current" @before 2>$null) } catch { return }
    # Given nothing, PowerShell completes the names of files.
    foreach ($line in $offered -ne ':files') {
        $word, $description = $line -split "`t", 2
        if (-not $description) { $description = $word }
        [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', $description)
    }
}
