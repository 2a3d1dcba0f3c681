# For `claude`. After the first launch it has pruned its transcripts, so resuming gives an error
# result with zero turns. A host that keeps the dead id retries it without end.
format: 1
launches:
  - otherwise: { say: First answer. }
  - { pruned: true, otherwise: { say: Fresh answer. } }
