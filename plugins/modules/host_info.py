#!/usr/bin/python
# Copyright (c) The bosun.crew maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

from __future__ import annotations

DOCUMENTATION = r"""
module: host_info
short_description: Check whether a host can run a crew
version_added: 0.1.0
description:
  - Checks Python, git, the terminal program, the agents, the home, and whether agents outlive a logout, and gives the
    mend for each gap. A gap is a finding, not a failure, and so is having no O(home).
author: The bosun.crew maintainers
extends_documentation_fragment:
  - bosun.crew._common.read_only
  - bosun.crew._common
"""

EXAMPLES = r"""
- name: Stop unless this host can run a crew
  bosun.crew.host_info:
    home: ~/crew
  register: host
  failed_when: not host.healthy
"""

RETURN = r"""
healthy:
  description: Whether no check found a problem.
  returned: success
  type: bool
checks:
  description: Each has C(name), C(found), C(mend), and as C(state) one of V(ok), V(warning) and V(problem).
  returned: success
  type: list
  elements: dict
summary:
  description: A line for each check.
  returned: unless the whole call failed
  type: list
  elements: str
"""

from ..module_utils._module import Interface

INTERFACE = Interface("host_info")


def main() -> None:
    INTERFACE.run()


if __name__ == "__main__":
    main()
