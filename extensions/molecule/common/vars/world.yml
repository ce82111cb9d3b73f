---
local_world: "{{ lookup('ansible.builtin.env', 'TEST_WORLD', default=undef(hint='Run this through pytest.')) }}"
remote_world: "{{ lookup('ansible.builtin.env', 'REMOTE_WORLD') }}"
ansible_pipelining: true
