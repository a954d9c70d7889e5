from typing import Literal

from traceglass.cli.app import make_app
from traceglass.cli.overview import verb_modules


def completion(shell: Literal["bash", "zsh", "fish"], /) -> None:
    """Print the script that lets a shell complete verbs and options.

    ```
    traceglass completion bash > ~/.local/share/bash-completion/completions/traceglass
    traceglass completion zsh > "${fpath[1]}/_traceglass"
    traceglass completion fish > ~/.config/fish/completions/traceglass.fish
    ```

    Args:
        shell: The shell that will load it.
    """
    script = make_app(verb_modules()).generate_completion(shell=shell)
    print(script)
    if shell == "zsh" and "_cyclopts_traceglass()" in script:
        # zsh runs the file as the function `_traceglass`, and Cyclopts defines another.
        print('_cyclopts_traceglass "$@"')
