"""The pages. One shell fetches each as a fragment of HTML, and names its session in a header."""
