format: 1
id: tab
steps:
	- wait: 1s
